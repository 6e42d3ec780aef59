"""A whole policy: ssdgate's own tables, the suites' tables, waivers and the user's own keys."""

import difflib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import InitErrorDetails

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.policy import tables
from ssdgate.policy.keys import InUnit, Keys, KeyUse, is_none, listed
from ssdgate.policy.waivers import Requirement, Waiver
from ssdgate.text import suggest

FORMAT = 1
PER_TB = "_per_tb"
"""A time that grows with the drive's capacity has a second key with this ending."""
_K = TypeVar("_K", bound=Keys)


@dataclass(frozen=True)
class Entry:
    value: Any
    unit: str
    use: KeyUse = field(default=KeyUse(), compare=False)
    units_inside: dict[str, str] = field(default_factory=dict)
    """For a list of tables, those of their keys."""


def _custom(written: object, key: str) -> Entry:
    if isinstance(written, list):
        return Entry([_custom_item(each, key) for each in listed(written)], "")
    if is_none(written):
        return Entry(None, "")
    unit = units.unit_of(written, key)
    return Entry(units.parse(written, unit), unit)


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


class Policy(Keys):
    """The limits of the run, in seconds and bytes. `policy["consistency.max_stall"]` reads one key."""

    model_config = ConfigDict(extra="allow")  # the suites' tables

    name: str
    plan: tables.Plan
    deadlines: tables.Deadlines
    host: tables.HostKeys
    consistency: tables.Consistency
    stalls: tables.Stalls
    integrity: tables.Integrity
    sequences: tables.Sequences
    erase: tables.Erase
    health: tables.HealthLimits
    firmware: tables.FirmwareLimits
    powerloss: tables.PowerLoss
    compare: tables.Tolerances
    requirement: list[Requirement] = Field(default=[])
    waiver: list[Waiver] = Field(default=[])
    custom: dict[str, Annotated[dict[str, Entry], BeforeValidator(_custom_table)]] = Field(default={})

    if TYPE_CHECKING:

        def __getattr__(self, suite: str) -> Any: ...

    def of(self, keys: type[_K]) -> _K:
        """The table that a suite has declared with this class."""
        for _, table in self:
            if type(table) is keys:
                return table
        raise Refused(f"this run has no suite whose keys are {keys.__name__}. Run the suite by its name.")

    def __getitem__(self, key: str) -> Any:
        return entry_of(self, key).value


def tables_of(policy: Policy) -> dict[str, Keys]:
    return {name: table for name, table in policy if isinstance(table, Keys)}


def _unit(info: FieldInfo) -> str:
    of_items = (note for each in get_args(info.annotation) for note in get_args(each))
    return next((it.unit for it in (*info.metadata, *of_items) if isinstance(it, InUnit)), "")


def entries(policy: Policy) -> dict[str, Entry]:
    found = {}
    for table_name, table in tables_of(policy).items():
        for name, info in type(table).model_fields.items():
            inner = (getattr(each, "model_fields", {}) for each in get_args(info.annotation))
            units_inside = {key: _unit(each) for fields in inner for key, each in fields.items()}
            use = next((it for it in info.metadata if isinstance(it, KeyUse)), KeyUse())
            found[f"{table_name}.{name}"] = Entry(getattr(table, name), _unit(info), use, units_inside)
    for table_name, limits in policy.custom.items():
        found |= {f"custom.{table_name}.{name}": entry for name, entry in limits.items()}
    return found


def entry_of(policy: Policy, key: str) -> Entry:
    known = entries(policy)
    if key in known:
        return known[key]
    if key.startswith("custom.") and not difflib.get_close_matches(key, known, cutoff=0.9):
        raise Refused(f"the policy has no {key}. Add it to your policy, or give --set {key}=VALUE.")
    raise Refused(f"the policy has no key {key!r}. {suggest(key, known, 'keys')}")


def limit_of(policy: Policy, key: str) -> Entry:
    entry = entry_of(policy, key)
    if entry.value is not None and not isinstance(entry.value, int | float):
        raise Refused(f"{key} is not a limit. Name a key that holds one number.")
    return entry


def resolved(policy: Policy) -> dict[str, Any]:
    """As the record holds it."""
    return {
        "format": FORMAT,
        **{name: table.model_dump(mode="json") for name, table in tables_of(policy).items()},
        **policy.model_dump(include={"name", "requirement", "waiver"}),
        "custom": {name: {key: it.value for key, it in own.items()} for name, own in policy.custom.items()},
    }


def growing(table: type[Keys]) -> list[str]:
    return [key for key in table.model_fields if key + PER_TB in table.model_fields]


def for_capacity(policy: Policy, capacity_bytes: int) -> Policy:
    """Each time is the longer of its own value and of its value for each TB."""
    scaled = {}
    for name, table in tables_of(policy).items():
        grown = {}
        for key in growing(type(table)):
            least, per_tb = getattr(table, key), getattr(table, key + PER_TB)
            if least is not None and per_tb is not None:
                grown[key] = max(least, min(per_tb * capacity_bytes / 1e12, units.MAX_WORKLOAD_S))
        scaled[name] = table.model_copy(update=grown)
    return policy.model_copy(update=scaled)
