"""How much of a flush's time, as fio gives it, may not be the drive's."""

import math
from collections.abc import Mapping

_START_S = 1.0
_MOST_CACHED_BYTES = 64 * 2**20
_PAUSE_IN_MEAN_STEPS = 20


def _count(options: Mapping[str, object], name: str) -> int:
    written = str(options.get(name, ""))
    return int(written) if written.isdecimal() and len(written) < 10 else 0


def hosts_share_s(options: Mapping[str, object], waited_s: float, iops: float, bytes_each: float) -> float:
    """`waited_s` is how long fio ran without this job. `bytes_each` were written between two flushes."""
    is_direct = "direct" in options and options["direct"] != "0"
    if not is_direct and bytes_each > _MOST_CACHED_BYTES:
        return math.inf  # it writes the page cache back
    if options.get("ioengine") not in ("libaio", "aio"):
        return 0.0
    # With this engine, fio 3.33 times a flush from the I/O before it in the same slot of the queue.
    # In a slot that was never used, that is the start of fio.
    if options.get("thinktime", "0") != "0":
        return math.inf
    is_paced = "rate" in options or "rate_iops" in options
    has_unused_slots = _count(options, "iodepth") > max(
        1, *(_count(options, it) for it in ("fsync", "fdatasync"))
    )
    return max(
        _PAUSE_IN_MEAN_STEPS / iops if is_paced and iops else 0.0,
        max(waited_s, 0) + _START_S if has_unused_slots else 0.0,
    )
