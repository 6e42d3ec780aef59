"""How far the SMART counters move over a thousand commands, also on a drive that updates them late."""

from collections.abc import Callable

from ssdgate import Drive, Policy
from ssdgate.nvme import NvmeCommand

from .rules import Due, needs

COMMANDS = 1000
_COMMAND_BYTES, _UNIT_BYTES = 8192, 512_000


def place(drive: Drive) -> tuple[int, int]:
    """The LBA and the blocks of each command: far from both ends, which udev reads."""
    blocks = max(1, _COMMAND_BYTES // drive.block_size)
    return drive.identity.blocks // 2 // blocks * blocks, blocks


class SmartCounter:
    """A count of data units in the SMART log, with the count of commands that goes with it."""

    def __init__(self, drive: Drive, policy: Policy, units: str, commands: str, first: NvmeCommand) -> None:
        """`first` is sent until the counter must move, so that no earlier traffic is left to be counted."""
        self._drive, self._lag, self._names = drive, policy.health.counter_lag, (units, commands)
        self.due = place(drive)[1] * drive.block_size * COMMANDS // _UNIT_BYTES
        """The data units of a thousand commands."""
        self._rise([first] * -(-COMMANDS // self.due), lambda units, _: units > 0)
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
        """Sends each a thousand times. The last must be counted. Returns the rise in data units."""
        least = COMMANDS * as_commands
        sent = [command for command in each for _ in range(COMMANDS)]
        rises = self._rise(sent, lambda units, commands: units >= self.due and commands >= least)
        for name, rise, due in zip(self._names, rises, (self.due, least), strict=True):
            must.hold(rise >= due, f"{COMMANDS} x {each[-1].name}", f"{name} rose by {rise}", f"by {due}")
        return rises[0]

    def at_most(self, due: Due, sent: NvmeCommand, rise: int, expected: int) -> None:
        """With a margin, since the kernel and udev use the drive too."""
        found = f"{self._names[0]} rose by {rise}"
        due.hold(rise <= expected + self.due // 2, f"{COMMANDS} x {sent.name}", found, f"by {expected}")
