"""The shape of result.json. Values are in seconds and bytes; what was not measured is null."""

import heapq
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from pydantic import Field

from ssdgate.analysis.trace import Cause, Stall, Trace
from ssdgate.conditions import Condition
from ssdgate.health.snapshot import Health
from ssdgate.record.base import Model
from ssdgate.record.lot import Lot

FORMAT = 1
FLASH_SUITE = "firmware"
FLASH_ID = f"{FLASH_SUITE}::flash"
"""The step of `--firmware`, which is recorded like a test."""
_MOST_STALLS = 1000

Verdict = Literal["pass", "fail", "inconclusive"]
Outcome = Literal["pass", "fail", "inconclusive", "unsupported", "not-run"]
Comparison = Literal["<=", ">=", "=="]


class Check(Model):
    name: str
    value: float | None
    op: Comparison
    limit: float
    unit: str
    passed: bool | None
    detail: str = ""
    waiver: str | None = None
    """The reason for which the policy lets this failure pass."""
    requirement: str | None = None
    """Its ID in a specification, or the ID of its conformance rule."""
    advisory: bool = False
    """The standard only advises it, or no source confirms it."""
    enforced: bool = False
    """The policy holds the drive to it, although it is advisory."""

    @property
    def is_warning(self) -> bool:
        """It is broken, and that fails nothing."""
        return self.passed is False and self.advisory and not self.enforced


class Figure(Model):
    """A value whose limit is "none"."""

    name: str
    value: float | None
    op: Comparison
    unit: str


class DirectionMetrics(Model):
    count: int
    iops: float | None
    bytes_per_s: float | None
    mean_latency_s: float | None
    max_latency_s: float | None
    latency_percentiles_s: dict[str, float]
    """Only those with enough commands behind them."""


def _by_rank(percentiles: Mapping[float, float]) -> dict[str, float]:
    return {f"{rank:g}": value for rank, value in percentiles.items() if not getattr(value, "doubt", "")}


def directions_of(trace: Trace) -> dict[str, DirectionMetrics]:
    return {
        name: DirectionMetrics(
            count=each.count,
            iops=each.iops,
            bytes_per_s=each.rate,
            mean_latency_s=each.mean_latency,
            max_latency_s=each.max_latency,
            latency_percentiles_s=_by_rank(each.percentiles),
        )
        for name, each in trace.directions.items()
    }


class Metrics(Model):
    min_iops: float | None = None
    mean_iops: float | None = None
    consistency: float | None = None
    max_stall_s: float | None = None
    stall_period_s: float | None = None
    max_latency_s: float | None = None
    mean_bytes_per_s: float | None = None
    mean_latency_s: float | None = None
    max_recurring_stall_s: float | None = None
    cliff_s: float | None = None
    mean_over_deviation: float | None = None
    latency_percentiles_s: dict[str, float] | None = None
    stall_count: int | None = None
    """Of any cause. The record lists only the longest, and the trace lists all."""

    @classmethod
    def of(cls, trace: Trace) -> "Metrics":
        return cls(
            min_iops=trace.min_iops,
            mean_iops=trace.mean_iops,
            consistency=trace.consistency,
            max_stall_s=trace.max_stall,
            max_latency_s=trace.max_latency,
            mean_bytes_per_s=trace.mean_rate,
            mean_latency_s=trace.mean_latency_s,
            stall_period_s=trace.stall_period,
            max_recurring_stall_s=trace.max_recurring_stall,
            cliff_s=trace.cliff,
            mean_over_deviation=trace.mean_over_deviation,
            latency_percentiles_s=_by_rank(trace.latency_percentiles) or None,
            stall_count=len(trace.stalls),
        )


def kept_stalls(stalls: Sequence[Stall]) -> list[Stall]:
    """The longest of each cause, in order. A week of stalls would make a record too large to open."""
    kept: list[Stall] = []
    for cause in get_args(Cause):
        own = (stall for stall in stalls if stall.cause == cause)
        kept += heapq.nlargest(_MOST_STALLS, own, key=lambda stall: stall.length_s)
    return sorted(kept, key=lambda stall: stall.start_s)


class WorkloadResult(Model):
    name: str
    judged: bool
    metrics: Metrics
    stalls: list[Stall]
    load: dict[str, Any]
    duration_s: float
    steady_from_s: float
    read_bytes: int
    written_bytes: int
    cpu_share: float | None
    mean_depth: float | None
    host_paced: bool
    trace: str
    """The file with its value for each second, from the test's evidence folder."""
    directions: dict[str, DirectionMetrics] = {}
    """Of its reads, writes and flushes: `read`, `write` and `flush`."""
    max_temperature_c: int | None = None
    throttle_events: int | None = None
    """From the start of the test to the last sample under this workload."""
    start_s: float | None = None
    """From the start of the test, on the drive's clock."""


class Detail(Model):
    """What a test gave to the `record` fixture."""

    kind: Literal["table", "curve", "file"]
    title: str
    """Of a file, its name in the test's evidence folder."""
    columns: list[str] = []
    """Of a curve, the labels of x and y."""
    rows: list[list[int | float | str | None]] = []


class HealthReadings(Model):
    before: Health | None = None
    after: Health | None = None


class TestResult(Model):
    __test__ = False

    id: str
    suite: str
    drive: str
    outcome: Outcome = "not-run"
    reason: str = ""
    errors: list[str] | None = None
    """What failed it besides its checks, such as a hang, and is not waived. Release 0.1 has only `reason`."""
    measured: bool = False
    interrupted: bool = False
    """A resumed run begins it again."""
    waived: bool = False
    """The policy lets this outcome pass."""
    waivers: list[str] = []
    checks: list[Check] = []
    figures: list[Figure] = []
    workloads: list[WorkloadResult] = []
    metrics: Metrics = Field(default_factory=Metrics)
    stalls: list[Stall] = []
    health: HealthReadings = Field(default_factory=HealthReadings)
    details: list[Detail] = []
    data: dict[str, Any] | None = None
    """For the suite's own section of the report."""
    pts: dict[str, Any] | None = None
    """Format 1 keeps the `data` of that suite here."""
    erase_method: str | None = None
    firmware_updates: list[dict[str, Any]] = []
    notes: list[str] = []
    duration_s: float | None = None
    """On the drive's clock."""
    written_bytes: int = 0
    repeat: str | None = None
    """The command that runs this test again."""
    evidence: str | None = None
    """Its folder, from the run's."""

    @property
    def suite_data(self) -> dict[str, Any] | None:
        return self.pts or self.data

    def keep_suite_data(self, data: dict[str, Any]) -> None:
        setattr(self, "pts" if self.id.startswith("pts::") else "data", data)


class DriveResult(Model):
    serial: str
    namespace: int | None
    model: str | None = None
    firmware: str | None = None
    interface: str
    simulated: bool
    verdict: Verdict = "inconclusive"
    capacity_bytes: int | None = None
    block_size: int | None = None
    capabilities: list[str] = []
    write_cache: bool | None = None
    """As the run found it."""
    firmware_sha256: str | None = None
    """Of the image that the run flashed."""
    host: str | None = None
    """Its name in the bench file; None for the host that the run was started on."""
    labels: dict[str, str] = {}
    bench: dict[str, Any] = {}
    conditions: list[Condition] = []
    """What `ssdgate doctor` would have said before the first write."""
    identify: dict[str, str] = {}
    """The raw Identify pages as the run found them, in hexadecimal."""
    health: Health | None = None
    """As the run found it."""


class WaiverUse(Model):
    drive: str
    reason: str
    check: str | None
    test: str | None
    needed: bool | None
    """False once all that it covers has passed; None if none of that was measured."""


class Change(Model):
    test: str
    drive: str | None = None
    metric: str
    unit: str
    baseline: float | None
    candidate: float | None
    change: float | None
    """As a share of the baseline."""
    outcome: Literal["regressed", "improved", "unchanged", "inconclusive"]
    detail: str = ""


class RunComparison(Model):
    verdict: Verdict
    reason: str
    baselines: list[str]
    baseline_firmware: dict[str, list[str]] = {}
    """The revisions that each of those folders ran."""
    changes: list[Change]
    warnings: list[str] = []


class WallTimes(Model):
    started: str
    ended: str | None = None


class Invocation(Model):
    """What `--resume` needs to start the run again, and when each test ran. It holds no permission."""

    folder: str
    drives: list[str] = []
    options: list[str]
    pytest_words: list[str]
    autoload: bool
    """Whether pytest loaded the installed plugins."""
    images: list[str]
    """The SHA-256 of each firmware image."""
    baselines: list[str]
    """The SHA-256 of each baseline's record."""
    test_times: dict[str, dict[str, WallTimes]] = {}
    """By serial number and test. They are not in `tests`, which one seed gives again exactly."""


class Interruption(Model):
    last_written: str
    """When the run wrote its record for the last time."""
    resumed: str
    during: dict[str, str]
    """For each drive that was in the middle of a test, that test."""


class RunRecord(Model):
    format: int = FORMAT
    verdict: Verdict = "inconclusive"
    reason: str = ""
    partial: bool = False
    finished: bool = False
    seed: int
    started: str
    version: str
    policy: dict[str, Any]
    bench: dict[str, Any]
    drives: list[DriveResult]
    tests: list[TestResult]
    left_out: dict[str, str] = {}
    """Tests behind an opt-in that was not given, each with the option that brings it in."""
    waivers: list[WaiverUse] = []
    comparison: RunComparison | None = None
    lot: Lot | None = None
    plugins: dict[str, str] = {}
    """Each plugin in use, as "GROUP.NAME", with its package and version."""
    invocation: Invocation | None = None
    interruptions: list[Interruption] = []
    labels: dict[str, str] = {}
    """From `--label`, such as a commit or a build number."""
    imported: list[str] = []
    """The files that `ssdgate analyze` read. Then no drive was measured, and each of `drives` is a host."""

    @property
    def firmware(self) -> list[str]:
        """Each revision that its drives ran, once."""
        return list(dict.fromkeys(drive.firmware for drive in self.drives if drive.firmware))

    def setting(self, key: str) -> Any:
        """None also for a key that the run's release did not have."""
        table, _, name = key.partition(".")
        keys = self.policy.get(table)
        return keys.get(name) if isinstance(keys, dict) else None
