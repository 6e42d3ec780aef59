"""The fio job for a load."""

import secrets
from collections.abc import Mapping, Sequence

from ssdgate.analysis.directions import PERCENTILES
from ssdgate.workload.load import CHECKED_UNIT, ResolvedWorkload

LATENCY_LOG, IOLOG = "latency", "replay.blktrace"
IO_URING_OPTIONS = {"fixedbufs": 1, "registerfiles": 1}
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

Options = dict[str, object]


def bytes_per_job(load: ResolvedWorkload) -> int | None:
    if load.total_bytes is None:
        return None
    return max(1, load.total_bytes // load.fio_jobs // load.block_size) * load.block_size


def section(name: str, options: Mapping[str, object]) -> str:
    return "".join([f"[{name}]\n", *(f"{key}={value}\n" for key, value in options.items())])


def _part_of_span(load: ResolvedWorkload) -> int:
    """Each sequential job has its own."""
    return 0 if load.random or load.jobs == 1 else load.span // load.jobs // load.block_size * load.block_size


def _data(load: ResolvedWorkload) -> Options:
    options: Options = {"refill_buffers": 1}  # incompressible, and nothing to deduplicate
    headers = {"verify_interval": CHECKED_UNIT, "do_verify": int(load.verify), "verify_state_save": 0}
    if load.writes_checksums or (load.verify and load.direction == "read"):
        options |= {"verify": "crc32c", **headers}
    elif load.keeps_buffers:
        options |= {"verify": "meta", **headers}
    elif load.verify:
        # Each block holds its offset and a value of this run's, so that an earlier run's block is wrong.
        options = {"verify": "pattern", "verify_pattern": f"0x{secrets.token_hex(8)}%o", "norandommap": 0}
    return options | ({"continue_on_error": "verify", "verify_state_save": 0} if load.verify else {})


def _options(load: ResolvedWorkload) -> Options:
    mode = "read" if load.read_share == 1 else "rw" if load.read_share else "write"
    depth = load.queue_depth * load.jobs // load.fio_jobs
    options: Options = {
        "ioengine": load.host.engine,
        **(IO_URING_OPTIONS if load.host.engine == "io_uring" else {}),
        "rw": f"rand{mode}" if load.random else mode,
        "bs": load.block_size,
        "iodepth": depth,
        "numjobs": load.fio_jobs,
        "offset": load.offset,
        "size": load.span,
        "randseed": load.seed,
    }
    if mode == "rw":
        options["rwmixread"] = round(load.read_share * 100)
    if load.random:
        options |= {"norandommap": 1, "random_generator": "tausworthe64"}
        # Fewer system calls keep the queue full. In a sequential load the kernel would merge a batch.
        options |= dict.fromkeys(("iodepth_batch_submit", "iodepth_batch_complete_max"), depth)
    elif part := _part_of_span(load):
        options |= {"size": part, "offset_increment": part}
    if load.total_bytes is None:
        options |= {"time_based": 1, "runtime": f"{round((load.duration_s or _UNTIL_STOPPED_S) * 1000)}ms"}
    elif load.passes == 1:
        options["io_size"] = bytes_per_job(load)
    if load.rate_iops:
        shares = (load.read_share, 1 - load.read_share)
        options["rate_iops"] = ",".join(str(max(1, round(load.rate_iops * s / load.jobs))) for s in shares)
    if load.flush_every:
        options["fsync"] = load.flush_every
    if load.host.cpus:
        options["cpus_allowed"] = ",".join(map(str, load.host.cpus))
    return options | _data(load) | dict(load.spread) | MEASURING_OPTIONS


def job_file(load: ResolvedWorkload, buffers: Sequence[Mapping[str, object]] = ()) -> str:
    """All but the target, which the runner names on the command line. `buffers` has options for each job."""
    if load.fio_job:
        return load.fio_job
    options = _options(load)
    if len(load.files) == 2:
        copy = zip(("read", "write"), load.files, strict=True)
        return section("global", options) + "".join(
            section(rw, {"rw": rw, "filename": it}) for rw, it in copy
        )
    # offset_increment would count only the clones of one section.
    own = (
        {**each, "numjobs": 1, "offset": load.offset + n * _part_of_span(load)}
        for n, each in enumerate(buffers)
    )
    writers = "".join(section("load", options | each) for each in own) or section("load", options)
    return writers + (section("reader", {"new_group": 1, **_options(load.reader)}) if load.reader else "")
