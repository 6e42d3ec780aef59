"""The `gate` fixture: checks that are recorded with their limits, and do not stop the test."""

import math
import numbers
from collections.abc import Iterator, Sequence

from ssdgate import units
from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.errors import Refused
from ssdgate.policy.model import Limit, Policy, limit_of
from ssdgate.record.checks import judge
from ssdgate.record.model import Check, Comparison, Figure
from ssdgate.units import Quantity

_SHOWN = 3


class Gate:
    """A value that is None or NaN makes the test inconclusive. With a limit of "none" it is only recorded."""

    def __init__(self, policy: Policy, test_id: str = "") -> None:
        self._policy, self._test_id = policy, test_id
        self._checks: list[Check] = []
        self._figures: list[Figure] = []
        self._saw_stall = False

    def at_most(
        self, key: str, value: float | None, *, limit: Quantity | None = None, detail: str = ""
    ) -> None:
        """The limit is the policy's under `key`, unless the test brings its own."""
        self._hold(key, value, "<=", limit, detail)

    def at_least(
        self, key: str, value: float | None, *, limit: Quantity | None = None, detail: str = ""
    ) -> None:
        self._hold(key, value, ">=", limit, detail)

    def that(self, name: str, holds: bool | None, detail: str = "") -> None:
        """Something that must be so. `detail` says what was found where it is not."""
        if isinstance(holds, Iterator | str) or callable(holds):
            raise Refused(f"{name} was given a {type(holds).__name__}, not a condition. Pass True or False.")
        unknown = holds is None or (isinstance(holds, numbers.Real) and math.isnan(holds))
        value = None if unknown else float(bool(holds))
        self._add(judge(name, value, "==", 1, "", "" if holds else detail))

    def none_of(self, name: str, problems: Sequence[object] | None) -> None:
        """A list that must be empty, such as `stamps.mismatches()`."""
        shown = "; ".join(map(str, problems[:_SHOWN])) if problems else ""
        more = f"; and {len(problems) - _SHOWN} more" if problems and len(problems) > _SHOWN else ""
        detail = shown and f"Found: {shown}{more}"
        self._add(judge(name, None if problems is None else len(problems), "<=", 0, "", detail))

    def _add(self, check: Check) -> None:
        ids = (
            each.id
            for each in self._policy.requirement
            if each.covers(self._test_id, check.name) and each.is_shown_by(check.op, check.limit, check.unit)
        )
        check.requirement = ", ".join(dict.fromkeys(ids)) or None
        self._checks.append(check)

    def _hold(self, key: str, value: float | None, op: Comparison, own: Quantity | None, detail: str) -> None:
        if value is not None and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
            raise Refused(f"{key} was given {value!r}. Pass a number, in seconds or bytes.")
        if own is None:
            limit = limit_of(self._policy, key)
        elif isinstance(own, str):
            unit = units.unit_of(own)
            limit = Limit(units.parse(own, unit), unit)
        elif math.isfinite(own):
            limit = Limit(own, value.unit if isinstance(value, Reading) else "")
        else:
            raise Refused(f"{key} was given the limit {own}. Pass a finite number.")
        if isinstance(value, Reading) and value.unit and limit.unit and value.unit != limit.unit:
            raise Refused(
                f"{key} is in {limit.unit}, and was given a value in {value.unit}. Check the metric."
            )
        if own is None and key.rpartition(".")[2].startswith("min_" if op == "<=" else "max_"):
            raise Refused(
                f"{key} bounds from the other side. Use gate.{'at_least' if op == '<=' else 'at_most'}."
            )
        self._saw_stall |= isinstance(value, StallReading)
        if limit.value is None:
            known = (
                None
                if value is None or not math.isfinite(value) or getattr(value, "doubt", "")
                else float(value)
            )
            self._figures.append(Figure(name=key, value=known, op=op, unit=limit.unit))
        else:
            self._add(judge(key, value, op, limit.value, limit.unit, detail))
