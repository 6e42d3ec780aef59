"""The keys of the `pts` suite."""

from ssdgate.policy.quantities import Table


class Pts(Table):
    pass
