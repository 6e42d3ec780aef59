"""Write buffers that hold noise, so that fio need not refill them. It only puts a header into each 4 KiB.

fio can keep a buffer only if it has filled it with a short pattern. So the buffers are shared files, and
each job copies the noise over its pattern before the first write.
"""

import hashlib
import os
from functools import cache
from itertools import product
from pathlib import Path

from ssdgate.errors import BenchError
from ssdgate.workload.load import CHECKED_UNIT, ResolvedWorkload

HEADER_BYTES = 48
# An old fio appends "&>", which makes sh run the last command in the background. A job file cannot hold ";".
ENVIRONMENT = {"THEN": "; true"}
_NOISE_BYTES = 2**22
_SAMPLES = [slice(at + 64, at + 80) for at in range(0, CHECKED_UNIT, 512)]


@cache
def _noise() -> bytes:
    return hashlib.shake_128(b"ssdgate buffers").digest(_NOISE_BYTES)


@cache
def _units_by_sample() -> dict[bytes, bytes]:
    units = (_noise()[at : at + CHECKED_UNIT] for at in range(0, _NOISE_BYTES, CHECKED_UNIT))
    return {unit[sample]: unit for unit in units for sample in _SAMPLES}


def noise_like(damaged: bytes) -> bytes:
    """The 4 KiB of noise of which these hold a part, if they do."""
    return next(filter(None, (_units_by_sample().get(damaged[sample]) for sample in _SAMPLES)), b"")


def tidy(folder: Path) -> None:
    """fio tells of each copy at the top of its report, which would then be no JSON."""
    (folder / "load.prerun.txt").unlink(missing_ok=True)
    report = folder / "fio.json"
    report.write_bytes(
        report.read_bytes().replace(b"load : Saving output of prerun in load.prerun.txt\n", b"")
    )


class Buffers:
    def __init__(self, load: ResolvedWorkload) -> None:
        size = load.block_size * load.queue_depth * load.jobs // load.fio_jobs + 2 * os.sysconf(
            "SC_PAGE_SIZE"
        )
        self.descriptors = [
            os.memfd_create("ssdgate") for _ in range(1 + load.fio_jobs if load.keeps_buffers else 0)
        ]
        """The noise, and then one for each job."""
        for descriptor, at in product(self.descriptors, range(0, size, _NOISE_BYTES)):
            os.pwrite(descriptor, _noise()[: size - at], at)

    def options(self) -> list[dict[str, object]]:
        """For each job."""
        paths = [f"/proc/self/fd/{descriptor}" for descriptor in self.descriptors]
        return [
            {
                "refill_buffers": 0,
                "verify_pattern": "0x5a",
                "iomem": f"mmapshared:{path}",
                "exec_prerun": f"dd if={paths[0]} of={path} bs=1M conv=notrunc status=none${{THEN}}",
            }
            for path in paths[1:]
        ]

    def require_kept(self) -> None:
        if any(not noise_like(os.pread(each, CHECKED_UNIT, 0)) for each in self.descriptors):
            raise BenchError(
                "this fio spoiled its buffers, and wrote compressible data. Set host.refill_buffers=true."
            )

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())
