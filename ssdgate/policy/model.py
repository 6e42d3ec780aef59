"""Every key that a policy may hold. The values are in client.toml and datacenter.toml."""

import difflib
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator
from pydantic_core import InitErrorDetails

from ssdgate import units
from ssdgate.capabilities import require_known
from ssdgate.errors import Refused
from ssdgate.policy.lifetime import Endurance, PowerLoss
from ssdgate.policy.pts import Pts
from ssdgate.policy.quantities import (
    CountLimit,
    DriveWrites,
    InUnit,
    IopsLimit,
    Names,
    OneOrMore,
    Period,
    RateLimit,
    Share,
    ShareLimit,
    Size,
    Table,
    Time,
    TimeLimit,
    is_none,
    listed,
)
from ssdgate.policy.requirements import Requirement
from ssdgate.policy.waivers import Waiver
from ssdgate.text import suggest

FORMAT = 1


class Plan(Table):
    require: Names
    may_not_run: Names
    include: Annotated[
        list[Literal["host-idle-recovery", "cross-stimulus-recovery", "whole-error-log", "ocp"]], OneOrMore
    ]
    allow_small_namespace: Annotated[bool, Field(strict=True)] = False

    @field_validator("require")
    @classmethod
    def _known(cls, capabilities: list[str]) -> list[str]:
        try:
            require_known(capabilities)
        except Refused as error:
            raise ValueError(str(error)) from None
        return capabilities


class Deadlines(Table):
    command: Period
    erase: Period
    trim: Period
    no_progress: Period
    overwrite: Period
    erase_progress: Period
    reset: Period
    self_test: Period
    firmware: Period
    erase_per_tb: TimeLimit
    overwrite_per_tb: TimeLimit
    erase_progress_per_tb: TimeLimit
    trim_per_tb: TimeLimit

    def for_erase(self, method: str) -> float:
        return self.overwrite if method == "sanitize-overwrite" else self.erase


class Integrity(Table):
    verify_size: Annotated[Size, Field(ge=2**20)]
    trim_claim: Literal["every-block", "whole-units", "advisory"]


class Erase(Table):
    preparation: Literal[
        "auto", "secure-erase", "crypto-erase", "enhanced-erase", "sanitize-block", "sanitize-crypto", "trim"
    ]
    max_time: TimeLimit
    max_overwrite_time: TimeLimit
    max_time_per_tb: TimeLimit
    max_overwrite_time_per_tb: TimeLimit


class Consistency(Table):
    duration: Period
    steady_from: Time
    min_drive_writes: DriveWrites
    spare: Annotated[list[Share], OneOrMore]
    jobs: Annotated[int, Field(ge=1, le=32, strict=True)]
    min_iops: IopsLimit
    min_consistency: ShareLimit
    max_stall: TimeLimit
    max_latency: TimeLimit

    @model_validator(mode="after")
    def _sensible(self) -> "Consistency":
        if self.duration - self.steady_from < 1:
            raise ValueError("steady_from must be at least 1 s before the duration ends. Lower it.")
        if not self.spare or max(self.spare) >= 1 or len(set(self.spare)) < len(self.spare):
            raise ValueError('spare must list different shares below 100 %, like ["0 %", "25 %"].')
        return self


class Stalls(Table):
    duration: Annotated[Time, Field(ge=4)]
    max_stall: TimeLimit
    max_recurring_stall: TimeLimit
    max_latency: TimeLimit
    polling_margin: Time
    trim_size: Annotated[Size, Field(ge=2**20)]
    delete_size: Annotated[Size, Field(ge=2**20)]
    after_trim: Annotated[Time, Field(ge=1)]
    max_trim_stall: TimeLimit
    min_trim_rate: RateLimit
    max_whole_trim_time: TimeLimit
    max_whole_trim_time_per_tb: TimeLimit
    wear_down: Period
    min_restored_rate: ShareLimit
    idle: Time
    min_recovered_iops: IopsLimit
    idle_gaps: Annotated[list[Time], OneOrMore, Field(min_length=1)]
    max_wake_latency: TimeLimit


class FirmwareLimits(Table):
    slot: Annotated[int, Field(ge=0, le=7, strict=True)]
    action: Literal["auto", "at-once", "at-reset", "deferred", "segmented", "whole"]
    pad: Annotated[bool, Field(strict=True)]
    around_activation: Annotated[Time, Field(ge=1)]
    max_activation_stall: TimeLimit


class Ocp(Table):
    duration: Annotated[Time, Field(ge=2)]
    max_admin_time: TimeLimit
    max_io_time: TimeLimit
    max_deallocation_time: TimeLimit
    max_trim_slowdown: ShareLimit
    max_log_stall: TimeLimit
    max_log_lag: TimeLimit
    max_telemetry_delay: TimeLimit
    min_firmware_slots: CountLimit
    max_activation_time: TimeLimit


class Tolerances(Table):
    """By how much a build may be worse than its baseline."""

    rate: Share
    worst_rate: Share
    latency: Share
    stall: Share
    least_time: Time


class HealthLimits(Table):
    max_new_media_errors: CountLimit
    max_new_critical_warnings: CountLimit
    max_new_reallocated_sectors: CountLimit
    max_new_pending_sectors: CountLimit
    max_new_crc_errors: CountLimit
    max_new_unsafe_shutdowns: CountLimit
    max_new_throttle_events: CountLimit
    max_new_wear_used_percent: CountLimit
    max_new_incomplete_shutdowns: CountLimit
    max_new_uncorrectable_reads: CountLimit
    max_new_end_to_end_errors: CountLimit
    max_new_device_errors: CountLimit
    max_new_unread_errors: CountLimit
    max_new_resets: CountLimit
    max_lost_spare_percent: CountLimit
    max_counter_error: ShareLimit
    counter_lag: Time
    attribute_tables: Names


@dataclass(frozen=True)
class Limit:
    value: float | None
    unit: str


@dataclass(frozen=True)
class _Custom:
    value: Any
    unit: str


def _custom(written: object, key: str) -> _Custom:
    if isinstance(written, list):
        return _Custom([_custom_item(each, key) for each in listed(written)], "")
    if is_none(written):
        return _Custom(None, "")
    unit = units.unit_of(written, key)
    return _Custom(units.parse(written, unit), unit)


def _custom_item(written: object, key: str) -> str | float:
    """A word stays a word. A whole number is an int, so that it can count or address."""
    if isinstance(written, str) and written[:1].isalpha():
        return written
    value = units.parse(written, units.unit_of(written, key))
    return int(value) if value.is_integer() else value


def _custom_table(written: object) -> object:
    if not isinstance(written, dict):
        return written
    table = {}
    for key, value in written.items():
        try:
            table[key] = _custom(value, key)
        except (Refused, ValueError) as error:
            problem = InitErrorDetails(type="value_error", loc=(key,), input=value, ctx={"error": error})
            raise ValidationError.from_exception_data("custom", [problem]) from None
    return table


class Policy(Table):
    """Times are in seconds and sizes in bytes. `policy["consistency.max_stall"]` reads one key."""

    name: str
    plan: Plan
    deadlines: Deadlines
    consistency: Consistency
    stalls: Stalls
    integrity: Integrity
    erase: Erase
    health: HealthLimits
    firmware: FirmwareLimits
    pts: Pts
    powerloss: PowerLoss
    endurance: Endurance
    ocp: Ocp
    compare: Tolerances
    requirement: list[Requirement] = Field(default=[])
    waiver: list[Waiver] = Field(default=[])
    custom: dict[str, Annotated[dict[str, _Custom], BeforeValidator(_custom_table)]] = Field(default={})

    @model_validator(mode="after")
    def _limits_will_be_measured(self) -> "Policy":
        for key in self.pts.limits:
            test = key.split(".")[1].replace("_", "-")
            if test.endswith("-recovery") and test not in self.plan.include:
                raise ValueError(
                    f'pts.{key} is a limit on a test that is left out. Add "{test}" to plan.include.'
                )
        return self

    def _entry(self, key: str) -> tuple[Any, str]:
        known = entries(self)
        if key in known:
            return known[key]
        if key.startswith("custom.") and not difflib.get_close_matches(key, known, cutoff=0.9):
            raise Refused(f"the policy has no {key}. Add it to your policy, or give --set {key}=VALUE.")
        raise Refused(f"the policy has no key {key!r}. {suggest(key, known, 'keys')}")

    def __getitem__(self, key: str) -> Any:
        return self._entry(key)[0]


def entries(policy: Policy) -> dict[str, tuple[Any, str]]:
    """Every key, with its value and its unit."""
    found = {}
    for table_name, table in policy:
        if isinstance(table, Table):
            for name, field in type(table).model_fields.items():
                of_items = (note for each in get_args(field.annotation) for note in get_args(each))
                unit = next((it.unit for it in (*field.metadata, *of_items) if isinstance(it, InUnit)), "")
                found[f"{table_name}.{name}"] = (getattr(table, name), str(unit))
    for table_name, limits in policy.custom.items():
        found |= {f"custom.{table_name}.{name}": (it.value, it.unit) for name, it in limits.items()}
    return found


def limit_of(policy: Policy, key: str) -> Limit:
    value, unit = policy._entry(key)
    if value is not None and not isinstance(value, int | float):
        raise Refused(f"{key} is not a limit. Name a key that holds one number.")
    return Limit(value, unit)


def resolved(policy: Policy) -> dict[str, Any]:
    """As the record holds it."""
    custom = {name: {key: it.value for key, it in table.items()} for name, table in policy.custom.items()}
    return {"format": FORMAT, **policy.model_dump(exclude={"custom"}), "custom": custom}
