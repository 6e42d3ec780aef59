"""A loop device over a file in memory: fast enough to show what watching a workload costs."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ci.guest.host import output_of
from ssdgate.analysis.attribution import Span
from ssdgate.fio.run import FioRun
from ssdgate.workload.load import ResolvedWorkload

_SIZE = 256 * 2**20


class Loop:
    """It answers no NVMe or ATA command, so the runner gets it directly."""

    max_depth, block_size = 128, 512
    command_spans: Sequence[Span] = ()

    def __init__(self, path: str) -> None:
        self.path, self.counters = path, [Path("/sys/block", Path(path).name)]

    def recovery_times(self) -> Sequence[float]:
        return ()

    def require_present(self) -> None:
        pass

    @contextmanager
    def running(self, load: ResolvedWorkload) -> Iterator[tuple[FioRun, Path]]:
        """Yields the run and the folder of its evidence."""
        with tempfile.TemporaryDirectory() as folder:
            run = FioRun(load, self, Path(folder), no_progress_s=30)
            try:
                yield run, Path(folder)
            finally:
                run.abort()


def random_load(
    *, seconds: float | None = None, ios: int | None = None, read_share: float = 0
) -> ResolvedWorkload:
    """4 KiB at depth 32."""
    return ResolvedWorkload("random", True, read_share, 4096, 32, 1, 0, _SIZE, seconds, ios and ios * 4096)


@contextmanager
def loop_device() -> Iterator[Loop]:
    with open(os.memfd_create("ssdgate-bench"), "wb") as memory:
        os.posix_fallocate(memory.fileno(), 0, _SIZE)
        backing = f"/proc/{os.getpid()}/fd/{memory.fileno()}"
        path = output_of("losetup", "--find", "--show", backing).decode().strip()
    with open(path, "rb"):
        # The kernel defers this until the last close, so not even a kill leaves the device behind.
        output_of("losetup", "--detach", path)
        yield Loop(path)
