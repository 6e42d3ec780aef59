"""How far the SMART counters move over a batch of commands, also on a drive that updates them late."""

from collections.abc import Callable

from ssdgate import Drive, Policy
from ssdgate.nvme import NvmeCommand

from .rules import Due, needs

UNITS = 16
"""The data units of a batch."""
_MOST_COMMAND_BYTES, _UNIT_BYTES = 65536, 512_000


def place(drive: Drive) -> tuple[int, int]:
    """The LBA and the blocks of each command: far from both ends, which udev reads."""
    it = drive.nvme.command_set_limits()
    limits = (it.verify_bytes, it.write_zeroes_bytes, it.write_uncorrectable_bytes, _MOST_COMMAND_BYTES)
    most = min(min(filter(None, limits)) // drive.block_size or 1, drive.limits.transfer_blocks)
    blocks = 1 << most.bit_length() - 1  # a power of two, so that a batch is whole data units
    return drive.identity.blocks // 2 // blocks * blocks, blocks


class SmartCounter:
    """A count of data units in the SMART log, with the count of commands that goes with it."""

    def __init__(self, drive: Drive, policy: Policy, units: str, commands: str, first: NvmeCommand) -> None:
        """`first` is sent until the counter must move, so that no earlier traffic is left to be counted."""
        self._drive, self._lag, self._names = drive, policy.health.counter_lag, (units, commands)
        self._batch = UNITS * _UNIT_BYTES // (place(drive)[1] * drive.block_size)
        self._rise([first] * -(-self._batch // UNITS), lambda units, _: units > 0)
        needs(self._now()[0], f"{units}: its SMART log has 0, which means not reported")

    def _now(self) -> tuple[int, int]:
        log = self._drive.nvme.smart_log()
        return getattr(log, self._names[0]), getattr(log, self._names[1])

    def _rise(self, commands: list[NvmeCommand], is_counted: Callable[[int, int], bool]) -> tuple[int, int]:
        before = self._now()
        for command in commands:
            self._drive.nvme.send(command)

        def so_far() -> tuple[int, int]:
            now = self._now()
            return now[0] - before[0], now[1] - before[1]

        self._drive.wait_until(lambda: is_counted(*so_far()), self._lag)
        return so_far()

    def count(self, must: Due, *each: NvmeCommand, as_commands: bool = True) -> int:
        """Sends a batch of each. The last must be counted. Returns the rise in data units."""
        least = self._batch * as_commands
        sent = [command for command in each for _ in range(self._batch)]
        rises = self._rise(sent, lambda units, commands: units >= UNITS and commands >= least)
        for name, rise, due in zip(self._names, rises, (UNITS, least), strict=True):
            must.hold(rise >= due, f"{self._batch} x {each[-1].name}", f"{name} rose by {rise}", f"by {due}")
        return rises[0]

    def at_most(self, due: Due, sent: NvmeCommand, rise: int, expected: int) -> None:
        """With a margin, since the kernel and udev use the drive too."""
        found = f"{self._names[0]} rose by {rise}"
        due.hold(rise <= expected + UNITS // 2, f"{self._batch} x {sent.name}", found, f"by {expected}")
