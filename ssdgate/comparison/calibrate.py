"""A policy whose limits lie a stated margin beyond what known-good runs measured."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from ssdgate.errors import Refused
from ssdgate.policy import load
from ssdgate.policy.model import FORMAT, PER_TB, Entry, entries
from ssdgate.record.model import Check, Figure, RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.text import one_line, warn
from ssdgate.units import show

_FLOOR_MARGIN, _SHARE_MARGIN, _CEILING_MARGIN = 0.2, 0.1, 0.5
_LEAST_TIME_MARGIN_S = 0.05


def _is_calibrated(name: str, known: dict[str, Entry]) -> bool:
    """A key may also hold a table of limits."""
    entry = known.get(".".join(name.split(".")[:2]))
    is_limit = name.rpartition(".")[2].startswith(("min_", "max_"))
    return name.startswith("custom.") or bool(
        is_limit and entry and entry.use.calibrated and (name in known or isinstance(entry.value, dict))
    )


def _require_known_good(run: StoredRun, first: StoredRun, known: dict[str, Entry]) -> None:
    def kind(stored: StoredRun) -> set[tuple[object, ...]]:
        return {(drive.model, drive.capacity_bytes, drive.simulated) for drive in stored.record.drives}

    if kind(run) != kind(first):
        raise Refused(
            f"{run.folder} and {first.folder} are of different models or capacities. Give one kind."
        )
    if not run.record.finished:
        raise Refused(f"{run.folder} did not finish. Give runs that did.")
    if run.record.comparison and run.record.comparison.verdict == "fail":
        raise Refused(f"{run.folder} regressed against its baseline. Leave that run out.")
    for test in run.record.tests:
        if test.outcome in ("pass", "unsupported") or test.waived:
            continue
        broken = [check for check in test.checks if not check.passed]
        by_limits = all(check.passed is False and _is_calibrated(check.name, known) for check in broken)
        if not (broken and by_limits and len(test.reason.splitlines()) <= len(broken)):
            cause = test.reason.partition("\n")[0].rstrip(".")
            raise Refused(f"{run.folder} is not known-good: {test.id}: {cause}. Leave that run out.")


def _settings(run: StoredRun, known: dict[str, Entry]) -> dict[str, Any]:
    return {
        f"{table}.{key}": value
        for table, keys in run.record.policy.items()
        if isinstance(keys, dict)
        for key, value in keys.items()
        if f"{table}.{key}" in known
    }


def _written(value: Any, unit: str, inside: dict[str, str] | None = None) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_written(each, unit, inside) for each in value)}]"
    if isinstance(value, dict):
        pairs = (
            f"{json.dumps(key)} = {_written(it, (inside or {}).get(key, unit))}" for key, it in value.items()
        )
        return f"{{{', '.join(pairs)}}}"
    if value is None or isinstance(value, str | bool):
        return json.dumps("none" if value is None else value, ensure_ascii=False)
    number = f"{value:.12g}"
    return number if unit in ("", "fraction") else f'"{number} {unit}"'


def _setting(record: RunRecord, key: str, value: Any, entry: Entry) -> str:
    if in_bytes := entry.use.in_bytes:
        table = record.policy[key.partition(".")[0]]
        return _written(in_bytes(value, table, record.drives[0].capacity_bytes or 0), "B")
    return _written(value, entry.unit, entry.units_inside)


def _cannot_fail(key: str, limit: Any) -> bool:
    return key.rpartition(".")[2].startswith("min_") and limit == 0


def _limit(seen: Sequence[Check | Figure], built_in: float | None) -> tuple[str, str]:
    """The value, rounded away from what was measured, and the comment that explains it."""
    values, unit = [each.value for each in seen if each.value is not None], seen[0].unit
    if seen[0].op == ">=":
        worst, margin = min(values), _SHARE_MARGIN if unit == "fraction" else _FLOOR_MARGIN
        limit = Context(prec=3, rounding=ROUND_FLOOR).create_decimal(repr(max(0, worst * (1 - margin))))
        how = f"less {margin:.0%}"
    else:
        worst = max(values)
        room = max(worst * _CEILING_MARGIN, (_LEAST_TIME_MARGIN_S if unit == "s" else 0))
        limit = Context(prec=3, rounding=ROUND_CEILING).create_decimal(repr(max(0, worst + room)))
        how = f"plus {_CEILING_MARGIN:.0%}" if room == worst * _CEILING_MARGIN else f"plus {show(room, 's')}"
    found = f"the worst of {len(values)} was {show(worst, unit)}"

    def can_fail(limit: float) -> bool:
        return limit > 0 if seen[0].op == ">=" else unit != "fraction" or limit < 1

    if can_fail(float(limit)):
        return _written(float(limit), unit), f"{found}; {how}"
    earlier = (each.limit for each in seen if isinstance(each, Check))
    comment = f"not calibrated: {found}, and a limit beyond that cannot fail"
    warn(f"{seen[0].name} is {comment}.")
    return _written(next(filter(can_fail, earlier), built_in), unit), comment


def _heading(runs: Sequence[StoredRun]) -> Iterator[str]:
    yield "# Limits a margin beyond the worst that these runs measured:"
    for run in runs:
        for drive in run.record.drives:
            simulated = " (simulated)" if drive.simulated else ""
            facts = f"{drive.model}, firmware {drive.firmware}, {drive.serial}{simulated}"
            yield one_line(f"#   {run.folder}: {facts}")
    # A limit may have been set too high for a good drive, so such a run is taken. It may also be bad.
    for run in runs:
        checks = (check for test in run.record.tests for check in test.checks)
        if broken := dict.fromkeys(each.name for each in checks if each.passed is False and not each.waiver):
            failure = f"{run.folder} failed {', '.join(broken)}. Use this policy only if that drive is good."
            warn(failure)
            yield one_line(f"# Warning: {failure}")
    yield from (f"format = {FORMAT}", f'extends = "{load.DEFAULT}"')


def calibrate(runs: Sequence[StoredRun]) -> str:
    known = entries(load.load(suites=runs[0].record.policy))
    settings = _settings(runs[0], known)
    seen: dict[str, list[Check | Figure]] = defaultdict(list)
    for run in runs:
        _require_known_good(run, runs[0], known)
        for key, value in _settings(run, known).items():
            # A run of an earlier release lacks the keys that came later.
            differs = value != settings.setdefault(key, value)
            if differs and not _is_calibrated(key, known) and not key.endswith(PER_TB):
                raise Refused(f"{run.folder} and {runs[0].folder} differ in {key}. Give runs of one method.")
        for test in run.record.tests:
            # A waived failure is a known bug, not a measure of a good drive.
            unwaived: list[Check | Figure] = [check for check in test.checks if not check.waiver]
            for each in unwaived + test.figures:
                if each.value is not None and each.op != "==" and _is_calibrated(each.name, known):
                    seen[each.name].append(each)
    if not seen:
        raise Refused(
            "these runs measured no limit. Give runs of consistency or stalls, or install their plugin."
        )

    lines = {
        key: (_setting(runs[0].record, key, value, known[key]), "as in the runs")
        for key, value in settings.items()
        # A time that is written alone would stop growing with the capacity.
        if any(settings.get(each) != known[each].value for each in (key, key.removesuffix(PER_TB)))
        if not _cannot_fail(key, value) and key.removesuffix(PER_TB) not in seen
    }
    for table_name, keys in runs[0].record.policy.get("custom", {}).items():
        for name, value in keys.items():
            if isinstance(value, list):
                lines[f"custom.{table_name}.{name}"] = _written(value, ""), "as in the runs"
    lines |= {key: _limit(values, known[key].value if key in known else None) for key, values in seen.items()}
    text, table = list(_heading(runs)), None
    for key, (value, comment) in sorted(lines.items(), key=lambda line: line[0].rpartition(".")[::2]):
        *home, name = (part if part.isidentifier() else _written(part, "") for part in key.split("."))
        if home != table:
            text += ["", f"[{'.'.join(table := home)}]"]
        text.append(f"{f'{name} = {value}':<40}  # {comment}")
    for kind in ("waiver", "requirement"):
        for entry in runs[0].record.policy.get(kind, []):
            keys = (f"{key} = {_written(value, '')}" for key, value in entry.items() if value is not None)
            text += ["", f"[[{kind}]]", *keys]
    return "\n".join([*text, ""])
