"""`python -m ci.schemas` writes the JSON Schemas under docs/schemas/ from the models."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BeforeValidator, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ssdgate import units
from ssdgate.capabilities import CAPABILITIES
from ssdgate.policy import load
from ssdgate.policy import model as policy_model
from ssdgate.policy.keys import InUnit, Keys, OneOrMore
from ssdgate.record import model as record_model
from suites.pts.method import PROFILES, RESULTS, UNITS
from suites.pts.stored import PtsResult

FOLDER = Path(__file__).parents[1] / "docs/schemas"
Schema = dict[str, Any]

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NUMBER = "\\+?\\.?\\d[\\d_.,'\u2019\\s]*([eE][-+]?\\d{1,2})?"
_QUANTITIES: dict[units.Unit, str] = {
    "s": "time",
    "B": "size",
    "B/s": "rate",
    "IOPS": "iops",
    "fraction": "share",
    "C": "temperature",
    "": "number",
}
# The fields that every record of this format has. Those that a later release adds must stay optional.
_ALWAYS = {
    "RunRecord": "format verdict partial finished",
    "DriveResult": "model firmware verdict",
    "TestResult": "outcome reason checks workloads metrics stalls health",
    "Metrics": "min_iops mean_iops consistency max_stall_s stall_period_s max_latency_s",
    "HealthReadings": "before after",
    "Health": "wear_used_percent host_written_bytes media_errors temperature_c power_on_hours",
}


def _either(*names: str) -> Schema:
    choices = [{"$ref": f"#/$defs/{name}"} for name in names]
    return {"anyOf": choices} if len(choices) > 1 else choices[0]


def _in_any_case(word: str) -> str:
    """JSON Schema's patterns take no flags."""
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", word).replace(" ", r"\s+")


def _quantity(unit: units.Unit) -> Schema:
    kind = units.KINDS[unit]
    written = rf"{_NUMBER}\s*({'|'.join(map(_in_any_case, kind.factors))})"
    schema = {"description": f"{kind.noun}, like {kind.example}", "type": ["string", "number"], "minimum": 0}
    if "" not in kind.factors:  # only 0 needs no unit
        return schema | {"pattern": rf"^\s*({written}|0+\.?0*)\s*$", "maximum": 0}
    return schema | {"pattern": rf"^\s*{written}\s*$"} | ({"maximum": 1} if unit == "fraction" else {})


def _keys(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _one_or_more(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def _value(annotation: Any, metadata: Iterable[object] = ()) -> Schema:
    metadata = list(metadata)
    if get_origin(annotation) is Annotated:
        inner, *more = get_args(annotation)
        return _value(inner, [*metadata, *more])
    if unit := next((each for each in metadata if isinstance(each, InUnit)), None):
        return _either(_QUANTITIES[unit.unit], *(["none"] if type(None) in get_args(annotation) else []))
    if get_origin(annotation) is list:
        item = _value(get_args(annotation)[0])
        return _one_or_more(item) if OneOrMore in metadata else {"type": "array", "items": item}
    if isinstance(annotation, type) and issubclass(annotation, Keys):
        return _table(annotation)
    if get_origin(annotation) is Literal:
        return {"enum": list(get_args(annotation))}
    if type(None) in get_args(annotation):  # TOML has no null
        return _value(get_args(annotation)[0], metadata)
    if any(isinstance(each, BeforeValidator) for each in metadata):
        raise TypeError(f"a {annotation} has a reader of its own. Describe it in _own_readers.")
    parts = (annotation, *metadata)
    constrained: Any = Annotated[parts] if metadata else annotation
    return TypeAdapter(constrained).json_schema()


def _own_readers() -> dict[str, Schema]:
    """The keys whose type does not tell how they are written."""
    word = {"type": "string", "pattern": "^[A-Za-z]"}
    items = {"type": "array", "items": {"anyOf": [_either("quantity"), word]}}
    any_limit = {"type": "object", "additionalProperties": {"anyOf": [_either("quantity", "none"), items]}}
    return {
        "Policy.custom": {"type": "object", "additionalProperties": any_limit},
        "Integrity.formats": _one_or_more({"type": ["integer", "string"], "pattern": r"^\s*\d{3,5}"}),
        "Plan.require": _one_or_more({"enum": list(CAPABILITIES)}),
        "Endurance.amount": {
            "anyOf": [_either("size"), _either("share") | {"type": "string", "pattern": "%"}]
        },
        "HostKeys.jobs": {"anyOf": [{"const": "auto"}, {"type": "integer", "minimum": 1, "maximum": 256}]},
        "HostKeys.cpus": _one_or_more({"type": ["integer", "string"], "pattern": r"^(auto|any|[\d, -]+)$"}),
        **{f"Claim.max_{way}_latency": {"type": "object"} for way in ("read", "write")},
        "Requirement.limit": _either("quantity"),
        **{f"Pts.{profile}": _either("pts-limits") for profile in PROFILES},
    }


def _table(table: type[Keys]) -> Schema:
    """Every key of a table is optional, since the policy that it extends has them all."""
    own = _own_readers()
    return _keys(
        {
            name: own.get(f"{table.__name__}.{name}") or _value(field.annotation, field.metadata)
            for name, field in table.model_fields.items()
        }
    )


def _pts_limits() -> tuple[Schema, dict[str, Schema]]:
    """Most cells have the same measures, so each set of them is defined once."""
    cells: dict[str, Schema] = {}

    def cell(measures: Iterable[str]) -> Schema:
        limits = {measure: _either(_QUANTITIES[UNITS[measure]], "none") for measure in measures}
        cells[name := "-".join(["cell", *limits])] = _keys(limits)
        return _either(name)

    tests = {test: _keys({name: cell(it) for name, it in known.items()}) for test, known in RESULTS.items()}
    return _keys(tests), cells


def policy() -> Schema:
    keys = _table(policy_model.Policy)["properties"]
    keys |= {name: _table(type(table)) for name, table in policy_model.tables_of(load.load()).items()}
    del keys["name"]
    for name, field in policy_model.Policy.model_fields.items():
        if get_origin(field.annotation) is list:  # an entry inherits nothing
            entry = get_args(field.annotation)[0].model_fields
            keys[name]["items"]["required"] = [key for key, each in entry.items() if each.is_required()]
    keys["waiver"]["items"]["anyOf"] = [{"required": ["check"]}, {"required": ["test"]}]
    limits, cells = _pts_limits()
    return {
        "$schema": _DIALECT,
        "title": "An ssdgate policy, as it is written in TOML",
        **_keys({"format": {"const": policy_model.FORMAT}, "extends": {"type": "string"}, **keys}),
        "$defs": {
            **{name: _quantity(unit) for unit, name in _QUANTITIES.items()},
            "quantity": _either(*_QUANTITIES.values()),
            "none": {
                "description": "no limit",
                "type": "string",
                "pattern": rf"^\s*{_in_any_case('none')}\s*$",
            },
            "pts-limits": limits,
            **cells,
        },
    }


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def record() -> Schema:
    schema = record_model.RunRecord.model_json_schema(mode="serialization", schema_generator=_Untitled)
    pts = PtsResult.model_json_schema(mode="serialization", schema_generator=_Untitled)
    schema["$defs"] |= pts.pop("$defs") | {"PtsResult": pts}
    schema["$defs"]["TestResult"]["properties"]["pts"]["anyOf"][0] = _either("PtsResult")
    for name, fields in _ALWAYS.items():
        part = schema if name == "RunRecord" else schema["$defs"][name]
        part["required"] = sorted({*part.get("required", ()), *fields.split()})
    schema["properties"]["format"] = {"const": record_model.FORMAT}
    return {
        "$schema": _DIALECT,
        **schema,
        "title": "The result.json of an ssdgate run",
        "description": "Values are in seconds and bytes; what was not measured is null.",
        "if": {"properties": {"verdict": {"const": "pass"}}},
        "then": {"properties": {"finished": {"const": True}}},
    }


def texts() -> dict[Path, str]:
    return {
        FOLDER / f"{make.__name__}.json": json.dumps(make(), indent=1) + "\n" for make in (record, policy)
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in texts().items():
        path.write_text(text)
