"""The tables of the policy that ssdgate itself reads. A suite declares the others."""

import re
from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from ssdgate.capabilities import require_known
from ssdgate.errors import Refused
from ssdgate.policy.keys import (
    Count,
    CountLimit,
    DriveWrites,
    Flag,
    IopsLimit,
    Keys,
    Names,
    OneOrMore,
    Period,
    RateLimit,
    Share,
    ShareLimit,
    Size,
    Time,
    TimeLimit,
    key,
)
from ssdgate.protocol.nvme import formats

_MIB = 2**20
_shape = partial(key, shapes_workload=True)
_length = partial(key, shortens=True)
# A health counter that moved is a finding, never a reason to allow more.
_fixed = partial(key, calibrated=False)
_PER_TB = "the same for each TB of capacity; the longer time holds"


class Plan(Keys):
    """Which tests run, and what may be missing."""

    require: Names = key([], "capabilities whose absence fails a test, instead of leaving it unsupported")
    may_not_run: Names = key([], "suites or tests that may lack a part of the bench")
    include: Names = key([], "tests that run on request, and suites to add to release and qualification")
    allow_small_namespace: Flag = key(False, "true if the capacity outside the namespace is spare area")

    @field_validator("require")
    @classmethod
    def _known(cls, capabilities: list[str]) -> list[str]:
        try:
            require_known(capabilities)
        except Refused as error:
            raise ValueError(str(error)) from None
        return capabilities


class Deadlines(Keys):
    """A drive that passes one of these times has hung."""

    command: Period = key("30 s", "for one command")
    erase: Period = key("1 h", "for an erase, or twice a SATA drive's own estimate")
    trim: Period = key("10 min", "for one TRIM command")
    no_progress: Period = key("60 s", "for a workload without a completion")
    overwrite: Period = key("24 h", "for a Sanitize overwrite, or an extended self-test")
    erase_progress: Period = key("10 min", "for a Sanitize whose progress stands still")
    reset: Period = key("2 min", "for a reset")
    self_test: Period = key("10 min", "for the short self-test")
    firmware: Period = key("2 min", "for one firmware command, and for the drive to come back after it")
    on_failure: Period = key("10 min", "for the bench file's on_failure command")
    erase_per_tb: TimeLimit = key("1 min", _PER_TB)
    overwrite_per_tb: TimeLimit = key("2 h", _PER_TB)
    erase_progress_per_tb: TimeLimit = key("1 min", _PER_TB)
    trim_per_tb: TimeLimit = key("1 min", _PER_TB)

    def for_erase(self, method: str) -> float:
        return self.overwrite if method == "sanitize-overwrite" else self.erase


def _jobs(written: object) -> object:
    if written != "auto" and not (type(written) is int and 1 <= written <= 256):
        raise ValueError(f'{written!r} is no count of jobs. Give 1 to 256, or "auto".')
    return written


def _cpus(written: object) -> object:
    if written in ("auto", "any"):
        return written
    text = ",".join(map(str, written)) if isinstance(written, list) else str(written)
    ranges = [re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part.strip()) for part in text.split(",")]
    lists = [range(int(it[1]), int(it[2] or it[1]) + 1) if it else () for it in ranges]
    if not all(lists):
        raise ValueError(f'{written!r} is no list of CPUs. Write it like "2-5,8", or give "auto" or "any".')
    return sorted({cpu for each in lists for cpu in each})


class HostKeys(Keys):
    """How the host makes every load. Unless you set them, the first three follow a `--baseline`."""

    engine: Literal["auto", "io_uring", "libaio"] = key("auto", "of fio; auto is io_uring where it works")
    jobs: Annotated[int | Literal["auto"], BeforeValidator(_jobs)] = key(
        "auto", "the most that share the depth of a random load; auto finds it by a short trial"
    )
    refill_buffers: Flag = key(False, "true makes new random data for each write, as release 0.1 did")
    cpus: Annotated[list[int] | Literal["auto", "any"], BeforeValidator(_cpus)] = key(
        "auto", 'for fio, like "2-5,8"; auto takes cores of the drive\'s NUMA node, and any pins nothing'
    )
    require_full_load: Flag = key(False, "true makes a stall check inconclusive where the host set the pace")
    sample_every: Annotated[TimeLimit, Field(ge=1)] = key(
        "60 s", "the temperature is read under a load this often"
    )


def _lba_format(written: object) -> str:
    block_size, metadata, protection = formats.parse(str(written))
    return str(block_size) + (f"+{metadata}" if metadata else "") + (f"/pi{protection}" if protection else "")


LbaFormat = Annotated[str, BeforeValidator(_lba_format)]


class Integrity(Keys):
    """Reading back what was written. The `trim` suite and the data model use these keys too."""

    verify_size: Annotated[Size, Field(ge=_MIB)] = _length(
        "1 GiB", "what fio writes and verifies; up to 1/4 of the drive"
    )
    formats: Annotated[list[LbaFormat], OneOrMore, Field(max_length=64)] = key(
        [], 'other LBA formats to run the suite in, such as ["4096", "4096+8/pi1"]; needs --allow-reformat'
    )
    trim_claim: Literal["every-block", "whole-units", "advisory"] = key(
        "whole-units",
        "where trimmed blocks must read as the drive claims: whole-units, every-block or advisory",
    )


class Sequences(Keys):
    """Random commands, also those of the `sequence` fixture."""

    commands: Annotated[Count, Field(ge=1)] = _length(10_000, "in the sequence")
    replays: Count = key(400, "the most that are spent to shrink a failure")
    shrink_time: Time = key("10 min", "after which no further replay begins")


class Erase(Keys):
    """How a drive is erased before a test, and how long an erase may take."""

    preparation: Literal[
        "auto", "secure-erase", "crypto-erase", "enhanced-erase", "sanitize-block", "sanitize-crypto", "trim"
    ] = key("auto", "the method; auto is secure erase, else Sanitize if allowed, else TRIM")
    max_time: TimeLimit = key("10 min", "for each method except overwrite")
    max_overwrite_time: TimeLimit = key("12 h", "for a Sanitize overwrite")
    max_time_per_tb: TimeLimit = key("10 s", _PER_TB)
    max_overwrite_time_per_tb: TimeLimit = key("1 h", _PER_TB)


class Consistency(Keys):
    """Sustained random writes. `ssdgate analyze` uses these limits too."""

    duration: Period = _length("2000 s", "of the random writes")
    steady_from: Time = _shape("1400 s", "rates are judged from here; stalls, over the whole run")
    min_drive_writes: DriveWrites = _length(0.5, "the window waits for random writes of this many spans")
    spare: Annotated[list[Share], OneOrMore] = _shape(["0 %", "25 %"], "capacity left unused; one test each")
    jobs: Annotated[Count, Field(ge=1, le=32)] = _shape(1, "fio jobs, which share the queue depth of 32")
    min_iops: IopsLimit = key(1000, "in the slowest second")
    min_consistency: ShareLimit = key("none", "the 99.9th-percentile slowest second divided by the mean")
    max_stall: TimeLimit = key("500 ms", "the longest stall")
    max_latency: TimeLimit = key("2 s", "of one I/O")

    @model_validator(mode="after")
    def _sensible(self) -> "Consistency":
        if self.duration - self.steady_from < 1:
            raise ValueError("steady_from must be at least 1 s before the duration ends. Lower it.")
        if not self.spare or max(self.spare) >= 1 or len(set(self.spare)) < len(self.spare):
            raise ValueError('spare must list different shares below 100 %, like ["0 %", "25 %"].')
        return self


class Stalls(Keys):
    """Stalls under load. fio job files and `ssdgate analyze` use these limits too."""

    duration: Annotated[Time, Field(ge=4)] = _length("200 s", "of each load; at least five stall periods")
    max_stall: TimeLimit = key("500 ms", "the longest stall")
    max_recurring_stall: TimeLimit = key("100 ms", "the longest stall that comes at a fixed period")
    max_latency: TimeLimit = key("2 s", "of one I/O")
    polling_margin: Time = key("100 ms", "by which reading the logs may lengthen the longest stall")
    trim_size: Annotated[Size, Field(ge=_MIB)] = _length("20 GB", "of the large TRIM; up to 1/4 of the drive")
    delete_size: Annotated[Size, Field(ge=_MIB)] = _length("10 GB", "of the deleted file; up to 1/3")
    after_trim: Annotated[Time, Field(ge=1)] = _length("30 s", "I/O after a TRIM; a third of that before it")
    max_trim_stall: TimeLimit = key("500 ms", "the longest stall around a TRIM")
    min_trim_rate: RateLimit = key("none", "of the large TRIM")
    max_whole_trim_time: TimeLimit = key("30 s", "for a TRIM of the whole drive")
    max_whole_trim_time_per_tb: TimeLimit = key("10 s", _PER_TB)
    wear_down: Period = _length("30 min", "of the random writes whose slowdown TRIM must undo")
    min_restored_rate: ShareLimit = key("70 %", "of the fresh rate, in the worst twentieth of the drive")
    idle: Time = _length("5 min", "the idle time for garbage collection")
    min_recovered_iops: IopsLimit = key(1000, "the mean after that idle time")
    idle_gaps: Annotated[list[Time], OneOrMore, Field(min_length=1)] = _length(
        ["10 ms", "50 ms", "150 ms", "500 ms", "1.5 s", "5 s", "15 s"], "one read is timed after each"
    )
    max_flush_time: TimeLimit = key("2 s", "of one flush under random writes")
    max_wake_latency: TimeLimit = key("500 ms", "of each of those reads")


class FirmwareLimits(Keys):
    """How firmware is sent and activated."""

    slot: Annotated[Count, Field(le=7)] = _shape(0, "NVMe only: 1 to 7; with 0 the drive chooses")
    action: Literal["auto", "at-once", "at-reset", "deferred", "segmented", "whole"] = _shape(
        "auto", "NVMe: at-once or at-reset. SATA: deferred (0Eh, 0Fh), segmented (03h) or whole (07h)"
    )
    pad: Flag = _shape(False, "true fills the last part with FFh, for drives that refuse a short one")
    around_activation: Annotated[Time, Field(ge=1)] = _length("10 s", "of load, before and after it")
    max_activation_stall: TimeLimit = key("10 s", "the longest stall around the activation")


class PowerLoss(Keys):
    """Power cuts, also those of the `power` fixture."""

    protected: Flag = key(False, "true if the drive must keep all acknowledged data through a cut")
    cuts: Annotated[Count, Field(ge=1, le=100_000)] = key(
        10, "under writes; up to 3 in other tests", shortens=True
    )
    span: Annotated[Size, Field(ge=_MIB // 4, le=1024 * _MIB)] = key(
        "16 MiB", "written during the cuts, beside as much at rest; up to 1/4 of the drive", shortens=True
    )
    off_time: Period = _shape("5 s", "from when the kernel has dropped the drive")
    max_time_to_ready: TimeLimit = key("30 s", "from power on to the first read")
    max_uncounted_cuts: CountLimit = key(0, "cuts that the unsafe-shutdown counter misses")
    switch_deadline: Period = key("1 min", "for the switch to act")
    leave_deadline: Period = key("2 min", "for the kernel to drop the drive; or the switch has cut nothing")
    return_deadline: Period = key("5 min", "for the drive to come back")


class Tolerances(Keys):
    """By how much a build may be worse than its baseline. A change must also exceed the noise."""

    rate: Share = key("5 %", "mean IOPS and throughput")
    worst_rate: Share = key("15 %", "the slowest second, and consistency")
    latency: Share = key("25 %", "latencies, and the time that an erase or a TRIM takes")
    stall: Share = key("25 %", "stalls")
    least_time: Time = key("50 ms", "a stall or a worst-case time that moves by less is unchanged")


class HealthLimits(Keys):
    """How far each SMART counter may move in one test."""

    max_new_media_errors: CountLimit = _fixed(0, "media errors")
    max_new_critical_warnings: CountLimit = _fixed(0, "critical warnings")
    max_new_reallocated_sectors: CountLimit = _fixed(0, "SATA")
    max_new_pending_sectors: CountLimit = _fixed(0, "SATA")
    max_new_crc_errors: CountLimit = _fixed(0, "on the SATA link")
    max_new_unsafe_shutdowns: CountLimit = _fixed(0, "beyond the test's own power cuts")
    max_new_throttle_events: CountLimit = _fixed("none", "thermal throttling")
    max_new_wear_used_percent: CountLimit = _fixed(2, "beyond the wear that the test expects")
    max_new_incomplete_shutdowns: CountLimit = _fixed(0, "in the OCP log")
    max_new_uncorrectable_reads: CountLimit = _fixed(0, "in the OCP log")
    max_new_end_to_end_errors: CountLimit = _fixed(0, "in the OCP log")
    max_new_device_errors: CountLimit = _fixed(
        0, "in the error log, except invalid commands and expected failures"
    )
    max_new_unread_errors: CountLimit = _fixed("none", "that left the error log before they could be read")
    max_new_resets: CountLimit = _fixed(0, "timeouts and resets in the kernel log that no test asked for")
    max_lost_spare_percent: CountLimit = _fixed(1, "of the available spare")
    max_counter_error: ShareLimit = _fixed("2 %", "of the bytes written or read, beyond the counter's unit")
    counter_lag: Time = key("10 min", "how long a counter may take to show a change")
    attribute_tables: Names = key([], "your own vendor tables for SATA attributes")
