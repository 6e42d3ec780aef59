"""What a Drive needs from the world below it. Linux provides it, and so does the simulator."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ssdgate.bench.switches import Switch
from ssdgate.conditions import Condition
from ssdgate.protocol.commands import BlockRequest, Command, Reply
from ssdgate.workload.load import ResolvedWorkload, Running

InterfaceName = Literal["nvme", "sata"]


@dataclass(frozen=True)
class Address:
    """Which drive was selected, before it has been asked anything."""

    serial: str
    interface: InterfaceName
    node: str
    """What replay lines name as the device."""
    namespace: int | None = None
    simulated: bool = False


class FileSystem(Protocol):
    def path(self, name: str) -> str: ...

    def reserve(self, name: str, size: int) -> None: ...

    def delete(self, name: str) -> None: ...

    def discarded_bytes(self) -> int: ...


class Backend(Protocol):
    @property
    def address(self) -> Address: ...

    @property
    def max_transfer_bytes(self) -> int:
        """The host's limit for one passthrough command."""

    def bench(self) -> dict[str, object]:
        """For the record: `kernel`, `tools`, `link` and `settings`."""

    def conditions(self) -> list[Condition]:
        """What the host shows that would spoil a run. It sends nothing to the drive."""

    def now(self) -> float:
        """The drive's clock, in seconds."""

    def sleep(self, seconds: float) -> None:
        """Waits on that clock."""

    def send(self, command: Command, timeout_s: float) -> Reply:
        """Send once and time it, also beside a load. Raises DriveLost where no answer comes."""

    def exchange(
        self, commands: Sequence[tuple[int, Command, float]], wait_s: float
    ) -> Iterable[tuple[int, Reply]]:
        """Optional. Starts commands, each with its tag and timeout, with at most 32 in flight.

        Returns the tags and replies of those that have ended. It waits up to `wait_s` for the first.
        """
        return [(tag, self.send(command, timeout_s)) for tag, command, timeout_s in commands]

    def state(self) -> dict[str, str]:
        """Optional. What the host shows of the controller and the link. It sends nothing to the drive."""
        return {}

    def events(self) -> list[int]:
        """Optional. Dword 0 of each asynchronous event of an NVMe controller since the last call."""
        return []

    def rescan_namespaces(self, block_size: int) -> None:
        """Optional. After a Format or an attachment. `block_size` is the one that the drive now has."""

    def cores(self) -> list[int]:
        """Optional. The CPUs that are near the drive, one for each core."""
        return []

    def has_io_uring(self) -> bool:
        """Optional. Whether fio can use that engine."""
        return False

    def require_runnable(self, load: ResolvedWorkload) -> None:
        """Optional. Raises Refused for a user's job that this host cannot run. It uses no drive."""

    @property
    def can_discard(self) -> bool:
        """Whether the block layer passes discards on."""

    def request(self, request: BlockRequest, timeout_s: float) -> Reply:
        """As `send`, through the block layer. A failure has an errno."""

    def reset(self, timeout_s: float) -> Reply:
        """Resets the controller or the link, and returns once the drive is back."""

    def wait_until_live(self, steady_s: float, timeout_s: float) -> None:
        """Until the kernel has been out of activation and reset for `steady_s`.

        Raises DriveVanished if it drops the drive meanwhile, and DriveLost at the deadline.
        """

    def rescan(self) -> None:
        """Has the kernel read the drive's size and write cache again."""

    @property
    def own_switch(self) -> Switch | None:
        """Only a simulated drive has one."""

    def is_listed(self) -> bool:
        """Whether the kernel has this drive, under any name. It sends nothing."""

    def reattach(self, timeout_s: float) -> None:
        """After DriveVanished: waits for the same serial number and holds it again, or raises DriveLost."""

    def smartctl(self, timeout_s: float) -> str:
        """What `smartctl --json` prints of a SATA drive."""

    def start(self, load: ResolvedWorkload, folder: Path, no_progress_s: float) -> Running:
        """Returns once I/O has begun. The runner keeps its raw files in `folder`, which exists."""

    def mounted(self, timeout_s: float) -> AbstractContextManager[FileSystem | None]:
        """A fresh ext4 with discard, for the length of the block. None where there is no kernel."""

    def kernel_messages(self) -> Sequence[tuple[float, str]]:
        """All that the kernel has logged about this drive since it was opened, on the drive's clock."""

    def claim_namespace(self, namespace: int) -> None:
        """Hold another namespace of this drive as this one is held, or raise Refused."""

    def close(self) -> None:
        """Releases the drive."""
