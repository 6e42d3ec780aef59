"""The rate and the latency of the reads, the writes or the flushes of a workload."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ssdgate.errors import Refused

PERCENTILES = (50, 90, 95, 99, 99.5, 99.9, 99.95, 99.99, 99.999, 99.9999)
# With none over a limit, this many give 95 % confidence that the percentile is within it.
_LEAST_BEYOND = 3


def commands_needed(rank: float) -> int:
    """How many commands this percentile needs to be measured."""
    return round(_LEAST_BEYOND * 100 / (100 - rank))


@dataclass(frozen=True)
class Commands:
    """The reads, the writes or the flushes of a whole workload. What was not measured is None."""

    count: int = 0
    iops: float | None = None
    rate: float | None = None
    """Bytes per second."""
    mean_latency: float | None = None
    max_latency: float | None = None
    percentiles: Mapping[float, float] = field(default_factory=dict, repr=False)
    """Only those that have enough commands behind them."""

    def percentile(self, rank: float) -> float | None:
        """The latency at this percentile. None with too few commands: 99.9 needs 3,000."""
        if rank not in PERCENTILES:
            raise Refused(
                f"percentile {rank!r} is not measured. Give one of {', '.join(map(str, PERCENTILES))}."
            )
        return self.percentiles.get(rank)


def measured(
    count: int,
    moved_bytes: int,
    seconds: float,
    mean_s: float,
    longest_s: float,
    ranks: Mapping[float, float],
) -> Commands:
    enough = {rank: value for rank, value in ranks.items() if count >= commands_needed(rank)}
    iops, rate = (count / seconds, moved_bytes / seconds) if seconds else (None, None)
    return Commands(count, iops, rate, mean_s or None, longest_s or None, enough)


def highest(percentiles: Iterable[Mapping[float, float]]) -> dict[float, float]:
    """Those of several jobs cannot be merged, so the highest stands for all."""
    ranks: dict[float, float] = {}
    for rank, value in (pair for each in percentiles for pair in each.items()):
        ranks[rank] = max(ranks.get(rank, 0), value)
    return ranks
