"""The `gate` fixture: checks that are recorded with their limits, and do not stop the test."""

import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from ssdgate import units
from ssdgate.analysis.mismatch import Mismatch, lba_ranges
from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.errors import Refused
from ssdgate.policy.model import Entry, Policy, limit_of
from ssdgate.policy.waivers import Waiver
from ssdgate.record.checks import judge
from ssdgate.record.model import Check, Comparison, Figure
from ssdgate.units import Quantity

_SHOWN = 3


def _truth(name: str, holds: object) -> bool | None:
    """Python takes any object for true, even a list of failures. So the type must define its truth."""
    is_fraction = isinstance(holds, numbers.Real) and not isinstance(holds, numbers.Integral)
    if holds is None or (is_fraction and holds != holds):
        return None
    is_amount = isinstance(holds, Reading) or (is_fraction and holds not in (0, 1))
    has_truth = any("__bool__" in vars(kind) for kind in type(holds).__mro__)  # hasattr is true of any Enum
    if is_amount or isinstance(holds, range) or not has_truth:
        raise Refused(f"{name} was given a {type(holds).__name__}, not a condition. Pass True or False.")
    return bool(holds)


def _require_number(key: str, value: object) -> None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise Refused(f"{key} was given {value!r}. Pass a number, in seconds or bytes.")


@dataclass
class GateResults:
    checks: list[Check] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    saw_stall: bool = False
    on_failure: Callable[[str, Sequence[object]], None] = lambda *_: None
    """Takes the name of a check that has just failed, and its problems."""
    beside_a_rate: Callable[[], str] = str
    """What may explain a rate that was missed."""


class Gate:
    """Checks values against limits. A failed check does not stop the test.

    A value that is None or NaN makes the test inconclusive. With a limit of "none", a value is only recorded.
    """

    def __init__(
        self,
        policy: Policy,
        test_id: str = "",
        results: GateResults | None = None,
        waivers: Sequence[Waiver] = (),
    ) -> None:
        self._policy, self._test_id, self._waivers = policy, test_id, waivers
        self._results = results or GateResults()

    def at_most(
        self, key: str, value: float | None, *, limit: Quantity | None = None, detail: str = ""
    ) -> None:
        """The value must not exceed the policy's limit under `key`, or `limit` if the test gives one."""
        self._check(key, value, "<=", limit, detail)

    def at_least(
        self, key: str, value: float | None, *, limit: Quantity | None = None, detail: str = ""
    ) -> None:
        """The value must reach the policy's limit under `key`, or `limit` if the test gives one."""
        self._check(key, value, ">=", limit, detail)

    def that(
        self,
        name: str,
        holds: bool | None,
        detail: str = "",
        *,
        requirement: str | None = None,
        advisory: bool = False,
        enforced: bool = False,
    ) -> None:
        """Something that must be so. `detail` says what was found where it is not.

        `requirement` is its ID in a standard. A broken `advisory` check only warns, unless it is `enforced`.
        """
        truth = _truth(name, holds)
        check = judge(name, truth, "==", 1, "", "" if truth else detail)
        check.requirement, check.advisory, check.enforced = requirement, advisory, advisory and enforced
        self._add(check)

    def none_of(self, name: str, problems: Iterable[object] | None) -> None:
        """A list that must be empty, such as `stamps.mismatches()`."""
        if not isinstance(problems, Iterable | None):
            raise Refused(f"{name} was given a {type(problems).__name__}. Pass a list, or use gate.that.")
        found = [] if problems is None else list(problems)
        shown = "; ".join(map(str, found[:_SHOWN]))
        more = f"; and {len(found) - _SHOWN} more" if len(found) > _SHOWN else ""
        if more and (blocks := [each for each in found if isinstance(each, Mismatch)]):
            more += f", at {lba_ranges(blocks)}"
        detail = shown and f"Found: {shown}{more}"
        self._add(judge(name, None if problems is None else len(found), "<=", 0, "", detail), found)

    def record(
        self, name: str, value: float | None, unit: str = "", *, higher_is_better: bool = True
    ) -> None:
        """Keeps a measurement that has no limit. The report shows it, and a baseline is compared with it."""
        _require_number(name, value)
        is_doubted = isinstance(value, Reading) and bool(value.doubt)
        known = None if value is None or not math.isfinite(value) or is_doubted else float(value)
        op: Comparison = ">=" if higher_is_better else "<="
        self._results.figures.append(Figure(name=name, value=known, op=op, unit=unit))

    def breaks(self, key: str, value: float | None) -> bool:
        """Whether this value would fail the test under a `min_` or `max_` key. It records nothing."""
        _require_number(key, value)
        limit = limit_of(self._policy, key)
        op: Comparison = ">=" if key.rpartition(".")[2].startswith("min_") else "<="
        if limit.value is None or any(waiver.covers(self._test_id, key) for waiver in self._waivers):
            return False
        return judge(key, value, op, limit.value, limit.unit).passed is False

    def _add(self, check: Check, problems: Sequence[object] = ()) -> None:
        ids = (
            each.id
            for each in self._policy.requirement
            if each.covers(self._test_id, check.name) and each.is_shown_by(check.op, check.limit, check.unit)
        )
        check.requirement = check.requirement or ", ".join(dict.fromkeys(ids)) or None
        if check.passed is False and check.op == ">=" and check.unit in ("IOPS", "B/s", "fraction"):
            check.detail = f"{check.detail} {self._results.beside_a_rate()}".strip()
        self._results.checks.append(check)
        if check.passed is False and not check.is_warning:
            self._results.on_failure(check.name, problems)

    def _check(
        self, key: str, value: float | None, op: Comparison, own: Quantity | None, detail: str
    ) -> None:
        _require_number(key, value)
        if own is None:
            limit = limit_of(self._policy, key)
        elif isinstance(own, str):
            unit = units.unit_of(own, key)
            limit = Entry(units.parse(own, unit), unit)
        elif math.isfinite(own):
            limit = Entry(own, value.unit if isinstance(value, Reading) else "")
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
        self._results.saw_stall |= isinstance(value, StallReading)
        if limit.value is None:
            self.record(key, value, limit.unit, higher_is_better=op == ">=")
        else:
            self._add(judge(key, value, op, limit.value, limit.unit, detail))
