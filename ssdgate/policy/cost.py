"""What a test writes and how long it takes, as its `cost` marker says."""

from dataclasses import dataclass

from ssdgate.policy.model import Policy

_SEQUENTIAL_BYTES_PER_S = {"nvme": 1000e6, "sata": 500e6}


@dataclass(frozen=True)
class Cost:
    """What a test writes and how long it takes, without its preconditioning. Costs can be added."""

    written_bytes: float = 0
    seconds: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.written_bytes + other.written_bytes, self.seconds + other.seconds)


@dataclass(frozen=True)
class Rates:
    """Of writes, in bytes per second, where they are known."""

    sequential: float | None = None
    random: float | None = None
    source: str = ""


class AssumedDrive:
    """The drive as the `cost` marker gets it: its real capacity, with assumed speeds."""

    def __init__(self, policy: Policy, capacity: int, interface: str, known: Rates | None = None) -> None:
        known = known or Rates()
        self.policy, self.capacity = policy, capacity
        self.sequential_rate = known.sequential or _SEQUENTIAL_BYTES_PER_S[interface]
        """In bytes per second."""
        self.random_iops = (known.random or 0) / 4096 or 25_000
        self.random_rate = self.random_iops * 4096
        """In bytes per second, with 4 KiB blocks."""
        self.erase = Cost(seconds=10)

    def sequential_write(self, size: float) -> Cost:
        """The cost of writing this many bytes sequentially."""
        return Cost(size, size / self.sequential_rate)

    def random_write(self, seconds: float, share: float = 1) -> Cost:
        """The cost of random 4 KiB I/O for this long, of which `share` is writes."""
        return Cost(seconds * self.random_rate * share, seconds)
