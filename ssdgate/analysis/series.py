"""Values for each second, in little memory: preconditioning a 60 TB drive takes a week."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

_DAY_S = 86400


@dataclass(frozen=True)
class LatencyPeak:
    """The slowest I/O among those that completed between two times."""

    start_s: float
    end_s: float
    latency_s: float


class LatencyPeaks(Sequence[LatencyPeak]):
    def __init__(self, packed: "array[float]") -> None:
        """`packed` has the three numbers of each peak in turn."""
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed) // 3

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        return LatencyPeak(*self._packed[3 * at : 3 * at + 3])


def each_second(values: Iterable[float]) -> Sequence[float]:
    packed = array("d", values)
    return packed if len(packed) > _DAY_S else packed.tolist()


def peaks_of(packed: "array[float]") -> Sequence[LatencyPeak]:
    peaks = LatencyPeaks(packed)
    return peaks if len(peaks) > _DAY_S else list(peaks)


def worst_peaks(peaks: Sequence[LatencyPeak], most: int) -> list[LatencyPeak]:
    """The worst of each stretch."""
    step = max(1, -(-len(peaks) // most))
    return [max(peaks[at : at + step], key=lambda it: it.latency_s) for at in range(0, len(peaks), step)]
