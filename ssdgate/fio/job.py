"""The fio job for a load."""

import secrets
from collections.abc import Mapping, Sequence

from ssdgate.workload.load import CHECKED_UNIT, ResolvedWorkload

PERCENTILES = (50, 90, 99, 99.9, 99.99, 99.999)
LATENCY_LOG = "latency"
_UNTIL_STOPPED_S = 365 * 86400

# What the measurement rests on. fio never creates its target, and its jobs die with it.
MEASURING_OPTIONS = {
    "thread": 1,
    "allow_file_create": 0,
    "direct": 1,
    "disk_util": 0,
    "group_reporting": 1,
    "lat_percentiles": 1,
    "clat_percentiles": 0,
    "percentile_list": ":".join(map(str, PERCENTILES)),
    "write_lat_log": LATENCY_LOG,
    "log_avg_msec": 1000,
    "log_max_value": 1,
    "log_unix_epoch": 1,
}


def bytes_per_job(load: ResolvedWorkload) -> int | None:
    if load.total_bytes is None:
        return None
    return max(1, load.total_bytes // load.jobs // load.block_size) * load.block_size


def _section(name: str, options: Mapping[str, object]) -> str:
    return "".join([f"[{name}]\n", *(f"{key}={value}\n" for key, value in options.items())])


def job_file(load: ResolvedWorkload, buffers: Sequence[Mapping[str, object]] = ()) -> str:
    """All but the target, which the runner names on the command line. `buffers` has options for each job."""
    if load.fio_job:
        return load.fio_job
    mode = {"read": "read", "write": "write", "both": "rw"}[load.direction]
    options: dict[str, object] = {
        "ioengine": "libaio",
        "rw": f"rand{mode}" if load.random else mode,
        "bs": load.block_size,
        "iodepth": load.queue_depth,
        "numjobs": load.jobs,
        "offset": load.offset,
        "size": load.span,
        "randseed": load.seed,
        "refill_buffers": 1,  # incompressible, and nothing to deduplicate
    }
    if load.direction == "both":
        options["rwmixread"] = round(load.read_share * 100)
    if load.random:
        options |= {"norandommap": 1, "random_generator": "tausworthe64"}
        # Fewer system calls keep the queue full. In a sequential load the kernel would merge a batch.
        options |= dict.fromkeys(("iodepth_batch_submit", "iodepth_batch_complete_max"), load.queue_depth)
    elif load.jobs > 1:
        share = load.span // load.jobs // load.block_size * load.block_size
        options |= {"size": share, "offset_increment": share}
    if load.total_bytes is None:
        options |= {"time_based": 1, "runtime": f"{round((load.duration_s or _UNTIL_STOPPED_S) * 1000)}ms"}
    else:
        options["io_size"] = bytes_per_job(load)
    if load.writes_headers or (load.verify and load.direction == "read"):
        options |= {
            "verify": "crc32c" if load.checksums or load.verify else "meta",
            "verify_interval": CHECKED_UNIT,
            "do_verify": int(load.verify),
        }
        options["verify_state_save"] = 0
    elif load.verify:
        # Each block holds its offset and a value of this run's, so that an earlier run's block is wrong.
        options |= {"verify": "pattern", "verify_pattern": f"0x{secrets.token_hex(8)}%o", "norandommap": 0}
        del options["io_size"], options["refill_buffers"]
    if load.verify:
        options |= {"continue_on_error": "verify", "verify_state_save": 0}
    if load.rate_iops:
        shares = (load.read_share, 1 - load.read_share)
        options["rate_iops"] = ",".join(str(max(1, round(load.rate_iops * s / load.jobs))) for s in shares)
    options |= MEASURING_OPTIONS
    if len(load.files) == 2:
        copy = zip(("read", "write"), load.files, strict=True)
        return _section("global", options) + "".join(
            _section(rw, {"rw": rw, "filename": it}) for rw, it in copy
        )
    if buffers:  # offset_increment would count only the clones of one section
        step = 0 if load.random else load.span // load.jobs // load.block_size * load.block_size
        own = ({**each, "numjobs": 1, "offset": load.offset + n * step} for n, each in enumerate(buffers))
        return _section("global", options) + "".join(_section("load", each) for each in own)
    return _section("load", options)
