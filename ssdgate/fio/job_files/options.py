"""What becomes of each fio option in a user's job: it is passed on in a known form, dropped, or refused."""

from fnmatch import fnmatchcase

from ssdgate.fio.job_files import forms
from ssdgate.fio.job_files.forms import Form, between, each_direction, matching, one_of, range_of
from ssdgate.text import suggest

MAX_JOBS = 4096
SYNCHRONOUS_ENGINES = ("psync", "sync", "vsync", "pvsync", "pvsync2")
_ENGINES = ("libaio", "io_uring", "posixaio", *SYNCHRONOUS_ENGINES)
_CHECKSUMS = "md5|crc64|crc32c|crc32c-intel|crc32|crc16|crc7|xxhash|sha1|sha256|sha512|sha3-(224|256|384|512)"
_LIST = r"\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*"
# A pattern in single quotes would name a file.
_PIECE = r'0x[0-9a-fA-F]+?(?=0x|[^0-9a-fA-F]|$)|-?\d+(?!\d)|"[\w .,:!+-]+"'

_NUMBERS: dict[Form, str] = {
    forms.size: """randseed number_ios verify_backlog zonesize zonerange zoneskip zonecapacity thinkcycles
        cpumask""",
    forms.count: """fsync fdatasync write_barrier iodepth_batch_submit iodepth_batch_complete_min
        iodepth_batch_complete_max iodepth_low thinktime_blocks buffer_compress_chunk iomem_align offset_align
        verify_backlog_batch verify_pattern_interval rate_cycle flow_id
        flow_sleep force_async sqthread_poll_cpu hugepage-size nrfiles""",
    between(1, 65536): "iodepth",
    between(1, MAX_JOBS): "numjobs",
    between(1, 10**6): "loops",
    between(0, 1000): "flow",
    between(0, 256): "verify_async",
    between(80, 2**31 - 1): "verify_interval",
    between(40, 2**31 - 1): "verify_offset",
    between(0, 2**34): "lockmem",
    between(-20, 19): "nice",
    between(0, 7): "prio",
    between(0, 3): "prioclass",
    between(0, 1023): "priohint",
    forms.size_or_share: "size offset offset_increment",
    forms.amount: "io_size",
    range_of(forms.positive): "filesize",
    each_direction(forms.positive): "bs blockalign",
    each_direction(forms.size): "rate rate_iops",
    each_direction(range_of(forms.positive)): "bsrange",
    each_direction(forms.block_split): "bssplit",
    each_direction(forms.priority_split): "cmdprio_bssplit",
    each_direction(between(1, 3)): "cmdprio_class",
    each_direction(between(0, 7)): "cmdprio",
    each_direction(between(0, 1023)): "cmdprio_hint",
    forms.mode: "rw",
    forms.distribution: "random_distribution",
    forms.steady_state: "steadystate",
}
_OTHERS: dict[Form, str] = {
    forms.flag: """time_based stonewall norandommap softrandommap randrepeat allrandrepeat invalidate
        end_fsync fsync_on_close refill_buffers scramble_buffers zero_buffers dedupe_global do_verify
        verify_fatal verify_dump verify_only experimental_verify verify_write_sequence verify_header_seed
        bs_is_seq_rand serialize_overlap rate_ignore_thinktime overwrite atomic exitall
        fixedbufs registerfiles hipri sqthread_poll nonvectored userspace_reap nowait""",
    forms.percent: """rwmixread rwmixwrite buffer_compress_percentage dedupe_percentage
        dedupe_working_set_percentage hipri_percentage""",
    each_direction(forms.percent): "percentage_random cmdprio_percentage",
    forms.time(
        "s"
    ): "runtime ramp_time steadystate_duration steadystate_ramp_time steadystate_check_interval",
    forms.time("us"): "thinktime thinktime_spin thinktime_iotime",
    range_of(forms.time("s")): "startdelay",
    forms.file_range_sync: "sync_file_range",
    matching(f"({_PIECE}){{1,16}}", "a pattern such as 0xdeadbeef"): "buffer_pattern",
    matching(f"({_PIECE}|%o){{1,16}}", "a pattern such as 0xdeadbeef"): "verify_pattern",
    matching(
        "|".join(_ENGINES), f"an engine for direct I/O to a block device: {', '.join(_ENGINES)}"
    ): "ioengine",
    one_of("inline", "offload"): "io_submit_mode",
    one_of("sequential", "identical"): "rw_sequencer",
    one_of("linear", "poisson"): "rate_process",
    one_of("complete", "issue"): "thinktime_blocks_type",
    one_of("tausworthe", "tausworthe64", "lfsr"): "random_generator",
    one_of("0", "1", "none", "sync", "dsync"): "sync",
    one_of("0", "1", "random", "sequential", "noreuse"): "fadvise_hint",
    one_of("none", "short", "medium", "long", "extreme"): "write_hint",
    one_of("repeat", "working_set"): "dedupe_mode",
    matching("none|strided", "none or strided: zoned drives are not supported"): "zonemode",
    one_of("group", "stonewall", "all"): "exit_what",
    one_of("1000", "1024"): "kb_base",
    one_of("malloc", "shm", "shmhuge", "mmap", "mmaphuge", "mmapshared"): "mem",
    one_of("split", "shared"): "cpus_allowed_policy",
    matching(_LIST, "a list such as 0-3,8"): "cpus_allowed",
    matching(f"all|{_LIST}", "a list such as 0-1, or all"): "numa_cpu_nodes",
    matching(
        rf"default|local|prefer:\d{{1,4}}|(bind|interleave):(all|{_LIST})", "local, or one such as bind:0"
    ): "numa_mem_policy",
    matching(f"0|{_CHECKSUMS}|meta|pattern|null", "a checksum such as crc32c, or pattern"): "verify",
    matching(".+", "the name of an earlier job"): "wait_for",  # fio gets our own name for that job
}
_PASSED = {name: form for form, names in (_NUMBERS | _OTHERS).items() for name in names.split()}
_SIZED = " ".join(_NUMBERS.values()).split()
_ALIASES = {
    "readwrite": "rw",
    "blocksize": "bs",
    "blocksize_range": "bsrange",
    "blocksize_unaligned": "bs_unaligned",
    "ba": "blockalign",
    "io_limit": "io_size",
    "fileoffset": "offset",
    "nr_files": "nrfiles",
    "timeout": "runtime",
    "wait_for_previous": "stonewall",
    "iodepth_batch": "iodepth_batch_submit",
    "iodepth_batch_complete": "iodepth_batch_complete_min",
    "iomem": "mem",
    "mem_align": "iomem_align",
    "ratecycle": "rate_cycle",
    "ratemin": "rate_min",
    "ss": "steadystate",
    "ss_dur": "steadystate_duration",
    "ss_ramp": "steadystate_ramp_time",
    "ss_interval": "steadystate_check_interval",
}
_SYNONYMS = {("ioengine", "aio"): "libaio", ("sync", ""): "1", ("verify", "none"): "0"}

OF_ENGINES = {
    **dict.fromkeys(
        ("cmdprio_percentage", "cmdprio_class", "cmdprio", "cmdprio_hint", "cmdprio_bssplit"),
        ("libaio", "io_uring"),
    ),
    **dict.fromkeys(
        ("fixedbufs", "registerfiles", "sqthread_poll", "sqthread_poll_cpu", "nonvectored", "force_async"),
        ("io_uring",),
    ),
    "hipri": ("io_uring", "pvsync2"),
    "hipri_percentage": ("pvsync2",),
    "nowait": ("libaio", "io_uring", "pvsync2"),
    "userspace_reap": ("libaio",),
}
"""The options that only some engines have."""

TARGETS = ("filename", "directory")
_DROPPED = {
    "the target is the drive of --drive": """filename directory filename_format unique_filename lockfile
        openfiles file_service_type fallocate fill_device fill_fs create_serialize create_fsync create_on_open
        allow_file_create allow_mounted_write pre_read unlink unlink_each_loop end_syncfs uncached""",
    "ssdgate keeps logs of its own in the evidence": """write_bw_log write_lat_log write_iops_log
        write_hist_log write_iolog per_job_logs log_entries log_avg_msec log_hist_msec log_hist_coarseness
        log_max_value log_window_value log_offset log_prio log_issue_time log_compression log_compression_cpus
        log_store_compressed log_unix_epoch log_alternate_epoch log_alternate_epoch_clock_id""",
    # These shape only fio's report, or no longer mean anything to it. They need no note.
    "": """name description thread threads group_reporting new_group stats disk_util percentile_list
        lat_percentiles clat_percentiles slat_percentiles block_error_percentiles disable_lat disable_clat
        disable_slat disable_bw disable_bw_measurement gtod_reduce gtod_cpu clocksource job_start_clock_id
        unified_rw_reporting significant_figures unit_base bwavgtime iopsavgtime verify_state_save error_dump
        exitall_on_error verifysort verifysort_nr rwmixcycle use_os_rand trim_backlog
        trim_backlog_batch trim_verify_zero""",
}
DROPPED = {name: why for why, names in _DROPPED.items() for name in names.split()}
"""Each with the reason that its note gives."""

_CACHE = "it would measure the page cache, not the drive"
_UNLESS = {
    "direct": ("1", _CACHE),
    "buffered": ("0", _CACHE),
    "continue_on_error": ("0 none", "it would hide the drive's errors"),
    "bs_unaligned": ("0", "direct I/O needs whole blocks"),
    "file_append": ("0", "it would begin at the end of the drive"),
    "trim_percentage": ("0", "fio 3.33 aborts on it, and a drive need not return zeroes after a TRIM"),
    "create_only": ("0", "the job would do no I/O"),
    "verify_state_load": ("0", "it reads another file"),
}
"""Refused, unless the value is one that changes nothing."""
_REFUSED = {
    "opendir": "it names many targets, and the target is the drive of --drive",
    "exec_* *trigger*": "it runs a program",
    "profile": "it runs other jobs, on targets of their own",
    "read_iolog* replay_* merge_blktrace_*": "it replays another file, which is what Replay in a test is for",
    "cgroup* ioscheduler": "it changes the host's settings",
    "uid gid": "fio's jobs share one process here, so they cannot have users of their own",
    "ignore_error": "it would hide the drive's errors",
    "rate_min rate_iops_min max_latency latency_*": (
        "fio reports a missed limit as an I/O error, which would be blamed on the drive. "
        "Limits belong in the policy, such as stalls.max_latency"
    ),
    "*_open_zones zone_reset_* read_beyond_wp ignore_zone_limits": "zoned drives are not supported",
    "cmd_type fdp* dataplacement plid* num_range md_per_io_size pi_* apptag*": "it is for passthrough I/O",
}
NAMES = (*_PASSED, *_ALIASES)


def full_name(name: str) -> str:
    return _ALIASES.get(name, name)


def _why_refused(name: str) -> str | None:
    matches = (why for each, why in _REFUSED.items() if any(fnmatchcase(name, it) for it in each.split()))
    return next(matches, None)


def is_known(name: str) -> bool:
    name = full_name(name)
    return name in _PASSED or name in DROPPED or name in _UNLESS or bool(_why_refused(name))


def require_allowed(name: str) -> None:
    """Whatever its value. Raises ValueError with cause and remedy, as `checked` does."""
    if why := _why_refused(full_name(name)):
        raise ValueError(f"{name} is refused: {why}. Remove the line.")
    if not is_known(name):
        hint = suggest(name.lower(), (*NAMES, *DROPPED, *_UNLESS), "options")
        hint = "Write its name in full, or remove it." if hint.startswith("Known") else hint
        raise ValueError(f"{name!r} is not among the options known to be harmless. {hint}")


def checked(name: str, value: str, *, decimal: bool) -> tuple[str, str] | None:
    """The option as fio gets it; None for one that changes nothing. `decimal` is for kb_base=1000."""
    known = full_name(name)
    if "$" in value or "`" in value:
        raise ValueError(
            f"{name}={value} is refused: it asks for expansion. Write the value itself, or ${{NAME}}."
        )
    if known in _UNLESS:
        harmless, why = _UNLESS[known]
        if (value or "1") in harmless.split():
            return None
        if known in ("direct", "buffered") and value not in ("", "0", "1"):
            raise ValueError(f"{name}={value} is refused. Give 0 or 1.")
        raise ValueError(f"{name}={value or 1} is refused: {why}. Remove the line.")
    written = forms.with_prefixes_swapped(value) if decimal and known in _SIZED else value
    try:
        written = _PASSED[known](_SYNONYMS.get((known, written), written))
    except ValueError as wanted:
        raise ValueError(f"{name}={value} is refused. Give {wanted}.") from None
    return ("rwmixread", str(100 - int(written))) if known == "rwmixwrite" else (known, written)
