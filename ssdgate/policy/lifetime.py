"""The keys of the `powerloss` and `endurance` suites."""

from ssdgate.policy.quantities import Table


class PowerLoss(Table):
    pass


class Endurance(Table):
    pass
