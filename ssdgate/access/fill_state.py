"""What is known of a drive's state, so that it is preconditioned only as far as a test needs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from ssdgate.workload.kinds import Region
from ssdgate.workload.load import ResolvedWorkload

_RESTFUL_S = 60
_SMALL_BLOCK = 16 * 1024
_FILL_SLACK = 128 * 1024
_MOST_STAMPED_REGIONS = 32


class FillState:
    """Whatever it cannot account for makes the state unknown, and the next test starts from an erase."""

    def __init__(self) -> None:
        self._explaining = False
        self.has_headers = False
        """Since the last erase, only workloads with headers have written, except to `holes` and `stamps`."""
        self.was_steady = False
        """At any time since the last erase."""
        self.stamps: list[Region] = []
        self.forget()

    def forget(self) -> None:
        self.state: Literal["erased", "trimmed", "part-filled", "filled", "written", "used"] | None = None
        self.filled_bytes = 0
        """Of a part-filled drive, from its start."""
        self.steady = False
        self.random_bytes = 0
        """Written at random over the whole drive, since it was last fresh or rested."""
        self.holes: list[Region] = []

    def changed(self) -> None:
        """For every command that may have changed the drive."""
        if not self._explaining:
            self.forget()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Around commands whose effect the caller reports."""
        outer, self._explaining = self._explaining, True
        try:
            yield
        except BaseException:
            self.forget()
            raise
        finally:
            self._explaining = outer

    def erased(self) -> None:
        self.forget()
        self.state, self.has_headers, self.was_steady, self.stamps = "erased", True, False, []

    def trimmed(self, regions: Sequence[Region], capacity: int) -> None:
        size = sum(region.size for region in regions)
        if size == capacity:
            self.erased()
            self.state = "trimmed"
            return None
        if self.state != "used" or size > capacity / 3 or len(regions) > 4:
            return self.forget()
        self.holes += regions
        # Refilled sequentially, the holes are clean flash that random writes must fragment again.
        self.steady, self.random_bytes = False, max(0, self.random_bytes - 4 * size)
        return None

    def stamped(self, touched: Iterable[tuple[Region, str]], capacity: int) -> None:
        """Overwrites of a part of a used drive, with little of it trimmed, leave it as it was."""
        regions: list[tuple[int, int, int]] = []
        freed = 0
        for region, kind in touched:
            freed += region.size if kind in ("trim", "zeroes") else 0
            start = region.offset // _FILL_SLACK * _FILL_SLACK
            end = min(capacity, region.offset + region.size + -(region.offset + region.size) % _FILL_SLACK)
            if regions and start <= regions[-1][1]:
                start = regions.pop()[0]
            regions.append((start, end, region.block_size))
        if not regions:
            return
        if self.state != "used" or freed > capacity / 20 or sum(b - a for a, b, _ in regions) > capacity / 3:
            self.forget()
        self.stamps += (Region(start // size, (end - start) // size, size) for start, end, size in regions)
        if len(self.stamps) > _MOST_STAMPED_REGIONS:
            self.has_headers, self.stamps = False, []

    def rested(self, seconds: float) -> None:
        if seconds >= _RESTFUL_S:
            self.steady, self.random_bytes = False, 0

    def ran(self, load: ResolvedWorkload, written_bytes: int, seconds: float, capacity: int) -> None:
        self.has_headers &= load.writes_checksums or not written_bytes
        whole = load.span > capacity - _FILL_SLACK
        is_one_stream = load.jobs == 1 and not (load.random or load.read_share)
        if self._explaining:
            return
        if load.fio_job or load.files or self.state is None:
            self.forget()
        elif not written_bytes or load.rate_iops:
            self.rested(seconds)
            if written_bytes:
                self.forget()
        elif self.state in ("erased", "trimmed") and whole and not load.random and written_bytes >= load.span:
            self.state = "filled"
        elif self.state in ("erased", "part-filled") and is_one_stream and load.offset == self.filled_bytes:
            end = load.offset + min(written_bytes, load.span)
            self.state = "filled" if end > capacity - _FILL_SLACK else "part-filled"
            self.filled_bytes = end // _FILL_SLACK * _FILL_SLACK
        elif self.state in ("erased", "trimmed", "part-filled", "written"):
            self.forget()
        elif load.random and load.block_size <= _SMALL_BLOCK:
            self.state, self.steady = "used", self.steady and whole
            self.random_bytes += written_bytes if whole else 0
        elif self.state == "used" or load.random:
            self.state, self.steady, self.random_bytes = "used", False, 0
