"""The fio options that a user's job may set, and the form of each value. All else is refused."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from ssdgate.text import suggest
from ssdgate.units import MAX_WORKLOAD_S

# fio's default, kb_base=1024, swaps the usual meanings: k and kB are 1024, KiB is 1000.
_SIZE = re.compile(r"0x([0-9a-f]{1,16})|(\d{1,18})(?:([kmgtp])(i)?)?b?", re.ASCII)
_TIME = re.compile(r"(\d{1,12})(us|usec|ms|msec|s|sec|m|h|d)?", re.ASCII)
_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6, "d": 86400 * 10**6}
MAX_JOBS = 4096
SYNCHRONOUS_ENGINES = ("psync", "sync", "vsync", "pvsync", "pvsync2")
_ENGINES = ("libaio", "io_uring", "posixaio", *SYNCHRONOUS_ENGINES)
_PATTERNS = "read|write|trim|rw|readwrite|trimwrite|randread|randwrite|randtrim|randrw|randtrimwrite"
_CHECKSUMS = "md5|crc64|crc32c|crc32c-intel|crc32|crc16|crc7|xxhash|sha1|sha256|sha512|sha3-(224|256|384|512)"

Form = Callable[[str], str]
"""From the user's value to the one that fio gets. Raises ValueError with what it should be."""


def _matching(pattern: str, wanted: str) -> Form:
    def form(value: str) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(wanted)
        return value

    return form


def _one_of(*words: str) -> Form:
    return _matching("|".join(words), f"one of {', '.join(words)}")


def _flag(value: str) -> str:
    return _matching("[01]", "0 or 1")(value or "1")


def _size(value: str) -> str:
    if not (found := _SIZE.fullmatch(value.lower())):
        raise ValueError("a whole number, such as 100, 4k or 2g")
    hexadecimal, digits, prefix, decimal = found.groups()
    power = "kmgtp".index(prefix) + 1 if prefix else 0
    return str(int(hexadecimal, 16) if hexadecimal else int(digits) * (1000 if decimal else 1024) ** power)


def _positive(value: str) -> str:
    if (size := _size(value)) == "0":
        raise ValueError("a number above 0")
    return size


def _up_to(most: int) -> Form:
    def form(value: str) -> str:
        if int(count := _positive(value)) > most:
            raise ValueError(f"at most {most}")
        return count

    return form


def _size_or_share(value: str) -> str:
    return _matching(r"(100|\d\d?)%", "a whole percentage")(value) if "%" in value else _size(value)


def _time(default_unit: str) -> Form:
    def form(value: str) -> str:
        if not (found := _TIME.fullmatch(value.lower())):
            raise ValueError("a whole number with a unit, such as 500ms, 30s or 5m")
        microseconds = int(found[1]) * _MICROSECONDS[(found[2] or default_unit).removesuffix("ec")]
        if microseconds > MAX_WORKLOAD_S * 10**6:
            raise ValueError(f"at most {MAX_WORKLOAD_S // 86400} days")
        return f"{microseconds}us"

    return form


def _range(form: Form) -> Form:
    return lambda value: "-".join(form(end) for end in re.split("[-:]", value, maxsplit=1))


def _each_direction(form: Form) -> Form:
    def each(value: str) -> str:
        if re.search(r"\d,0\d\d", value):
            raise ValueError("it without a thousands separator: fio reads a comma as READS,WRITES")
        parts = value.split(",", 2)
        return ",".join(form(part.strip()) if part or not any(parts) else "" for part in parts)

    return each


def _split(value: str) -> str:
    entries = (entry.partition("/") for entry in value.split(":"))
    return ":".join(f"{_positive(size)}/{share and _PERCENT(share)}" for size, _, share in entries)


def _pattern(value: str) -> str:
    mode, colon, modifier = value.partition(":")
    return _one_of(*_PATTERNS.split("|"))(mode) + (f":{_size(modifier)}" if colon else "")


_PERCENT = _matching(r"100|\d\d?", "a number from 0 to 100")
# A pattern in single quotes would name a file.
_BYTES = _matching(r'(0x[0-9a-fA-F]+|-?\d+|%o|"[\w .-]+"){1,4}', "a pattern such as 0xdeadbeef")

_FORMS: dict[Form, str] = {
    _flag: """time_based stonewall norandommap softrandommap randrepeat allrandrepeat invalidate end_fsync
        fsync_on_close refill_buffers scramble_buffers zero_buffers do_verify verify_fatal verify_dump
        bs_is_seq_rand serialize_overlap rate_ignore_thinktime overwrite fixedbufs registerfiles direct
        buffered""",
    _size: """randseed fsync fdatasync iodepth_batch_submit iodepth_batch_complete_min
        iodepth_batch_complete_max iodepth_low number_ios thinktime_blocks buffer_compress_chunk iomem_align
        offset_align verify_interval verify_offset verify_backlog verify_backlog_batch verify_async
        rate_cycle""",
    _up_to(65536): "iodepth",
    _up_to(MAX_JOBS): "numjobs",
    _up_to(10**6): "loops",
    _size_or_share: "size io_size offset offset_increment",
    _PERCENT: "rwmixread rwmixwrite buffer_compress_percentage dedupe_percentage",
    _time("s"): "runtime ramp_time",
    _time("us"): "thinktime thinktime_spin thinktime_iotime",
    _range(_time("s")): "startdelay",
    _each_direction(_positive): "bs blockalign",
    _each_direction(_size): "rate rate_iops",
    _each_direction(_range(_positive)): "bsrange",
    _each_direction(_split): "bssplit",
    _each_direction(_PERCENT): "percentage_random",
    _pattern: "rw",
    _BYTES: "verify_pattern buffer_pattern",
    _one_of(*_ENGINES): "ioengine",
    _one_of("sequential", "identical"): "rw_sequencer",
    _one_of("linear", "poisson"): "rate_process",
    _one_of("complete", "issue"): "thinktime_blocks_type",
    _one_of("tausworthe", "tausworthe64", "lfsr"): "random_generator",
    _one_of("0", "1", "none", "sync", "dsync"): "sync",
    _one_of("none", "split", "split_isolated", "shared"): "cpus_allowed_policy",
    _matching(r"\d+([-,]\d+)*", "a list such as 0-3,8"): "cpus_allowed",
    _matching(f"0|{_CHECKSUMS}|meta|pattern|null", "a checksum such as crc32c, or pattern"): "verify",
    _matching(
        r"random|(zipf|pareto|normal)(:[\d.]+){1,2}|zoned(:\d+/\d+)+", "random, or one such as zipf:1.2"
    ): "random_distribution",
}
_ALLOWED = {name: form for form, names in _FORMS.items() for name in names.split()}
_ALIASES = {
    "readwrite": "rw",
    "blocksize": "bs",
    "blocksize_range": "bsrange",
    "ba": "blockalign",
    "io_limit": "io_size",
    "fileoffset": "offset",
    "timeout": "runtime",
    "wait_for_previous": "stonewall",
    "iodepth_batch": "iodepth_batch_submit",
    "iodepth_batch_complete": "iodepth_batch_complete_min",
    "mem_align": "iomem_align",
}
NAMES = (*_ALLOWED, *_ALIASES)
# They shape only fio's report, which the measurement needs in one form.
_DROPPED = """name description thread group_reporting new_group stats disk_util percentile_list
    lat_percentiles clat_percentiles slat_percentiles disable_lat disable_clat disable_slat disable_bw
    disable_bw_measurement gtod_reduce unified_rw_reporting significant_figures per_job_logs log_avg_msec
    log_max_value log_unix_epoch log_offset bwavgtime iopsavgtime verify_state_save"""
_REASONS = {
    "filename* directory opendir nrfiles filesize": "the target is always the drive that --drive selects",
    "exec_* *trigger*": "it runs a program",
    "*_log *_iolog* replay_*": "it reads or writes another file, and the evidence has logs already",
    "include": "it brings in another file",
    "cgroup* ioscheduler": "it changes the host's settings",
    "continue_on_error ignore_error": "it would hide the drive's errors",
    "exitall* steadystate* ss ss_* rate_min rate_iops_min max_latency latency_*": (
        "a job that it ended early could not be told from a broken run"
    ),
}


def checked(name: str, value: str) -> tuple[str, str] | None:
    """The option as fio gets it; None for one that is dropped. Raises ValueError with cause and remedy."""
    if name in _DROPPED.split():
        return None
    known = _ALIASES.get(name, name)
    if known not in _ALLOWED:
        for patterns, reason in _REASONS.items():
            if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
                raise ValueError(f"{name} is refused: {reason}. Remove the line.")
        hint = suggest(name, NAMES, "options")
        hint = "Write its name in full, or remove it." if hint.startswith("Known") else hint
        raise ValueError(f"{name!r} is not among the options known to be harmless. {hint}")
    if "$" in value or "`" in value:
        raise ValueError(f"{name}={value} is refused: it asks for expansion. Write the value itself.")
    try:
        value = _ALLOWED[known](value)
    except ValueError as wanted:
        raise ValueError(f"{name}={value} is refused. Give {wanted}.") from None
    if (known, value) in (("direct", "0"), ("buffered", "1")):
        raise ValueError(f"{name}={value} would measure the page cache, not the drive. Remove the line.")
    if known == "rwmixwrite":
        return "rwmixread", str(100 - int(value))
    return None if known in ("direct", "buffered") else (known, value)
