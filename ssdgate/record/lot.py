"""How the drives of a lot differ."""

from ssdgate.record.base import Model


class Lot(Model):
    pass
