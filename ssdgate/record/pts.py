"""What a test of the `pts` suite adds to its record."""

from ssdgate.record.base import Model


class PtsResult(Model):
    pass
