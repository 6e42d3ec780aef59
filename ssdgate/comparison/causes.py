"""The changes of a comparison, grouped by their likely cause. One bug moves many values in many tests."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.comparison.change import NEW_FAILURE, NEW_WARNING, STALLS_TOOK, Result
from ssdgate.record.model import Change
from ssdgate.units import show

NOT_COMPARED = "Not compared: "

_Subject = Literal["recurring stall", "stall", "rate", "worst rate", "worst time", "latency", "other"]
_SUBJECTS: dict[_Subject, str] = {
    "recurring stall": r"recurring_stall",
    "stall": r"stall(_s)?$|polling_margin",
    "worst rate": r"^min_iops$|consistency$|^consistency\.min_iops$|trim_rate$",
    "rate": r"iops$|rate$|throughput$",
    "worst time": r"max_(\w+_)?(latency|time|delay)(_s)?$",
    "latency": r"latency",
}
"""By the name of a metric or a check. The first that matches holds."""
_STALLS = ("recurring stall", "stall")
_SAME_STALL = 2
"""One stall is seen at up to this many times its length, with the commands that queue behind it."""
_OUTCOMES = ("regressed", "inconclusive", "improved")
_TITLES = {
    "recurring stall": ("A recurring stall of up to {candidate}", "A recurring stall is shorter or gone"),
    "stall": ("A stall of up to {candidate}", "Stalls are shorter or gone"),
    "rate": ("Throughput is down by up to {share}", "Throughput is up by up to {share}"),
    "worst rate": ("The lowest rates are down by up to {share}", "The lowest rates are up by up to {share}"),
    "worst time": ("The slowest commands take up to {candidate}", "The slowest commands are faster"),
    "latency": ("Latency is up by up to {share}", "Latency is down by up to {share}"),
    "other": ("{text} is worse", "{text} is better"),
}
"""For a regression and for an improvement."""


@dataclass(frozen=True)
class Group:
    title: str
    outcome: Result
    changes: list[Change]
    """The worst first."""


class _Cause(NamedTuple):
    subject: _Subject | Literal["outcome"]
    text: str = ""


def _subject(name: str, unit: str = "") -> _Subject:
    name = re.sub(r" #\d+$", "", name.rpartition(": ")[2])
    found = (subject for subject, pattern in _SUBJECTS.items() if re.search(pattern, name))
    return next(found, "rate" if unit in ("IOPS", "B/s") else "other")


def _own(change: Change) -> _Subject:
    return _subject(change.metric, change.unit)


def _larger(change: Change) -> float:
    return max(change.baseline or 0, change.candidate or 0)


def _factor(change: Change) -> float:
    """How many times worse or better it is."""
    smaller = min(change.baseline or 0, change.candidate or 0)
    if _own(change) in _STALLS:
        smaller = max(smaller, MIN_STALL_S)
    return _larger(change) / smaller if smaller > 0 else math.inf if _larger(change) else 1


def _causes_in_test(changes: Sequence[Change], recurring_s: float) -> list[_Cause]:
    """Of one test on one drive. `recurring_s` is the longest recurring stall that changed on that drive."""
    values = [change for change in changes if change.metric != "outcome"]
    longest = max((_larger(each) for each in values if _own(each) in _STALLS), default=0)
    stall = _Cause("recurring stall" if longest <= _SAME_STALL * recurring_s else "stall")
    slower = any(each.metric.endswith("mean_iops") and STALLS_TOOK not in each.detail for each in values)
    slower |= not longest and any(_own(each) == "rate" for each in values)

    def of_value(subject: _Subject, name: str, moved_s: float = math.inf) -> _Cause:
        if subject in ("recurring stall", "other"):
            return _Cause(subject, name if subject == "other" else "")
        if longest and (subject not in ("rate", "latency") or not slower):
            return stall
        if subject == "worst time" and moved_s <= _SAME_STALL * recurring_s:
            return _Cause("recurring stall")
        return _Cause("rate" if slower else subject)

    of_values = {
        each.metric: of_value(_own(each), each.metric, abs((each.candidate or 0) - (each.baseline or 0)))
        for each in values
    }

    def of_outcome(change: Change) -> _Cause:
        if change.outcome == "improved":
            return next(iter(of_values.values()), _Cause("outcome", "A test no longer fails"))
        names = change.detail.removeprefix(NEW_FAILURE).split(", ")
        if change.detail.startswith(NEW_FAILURE) and not any(" " in name for name in names):
            found = [of_values.get(name) or of_value(_subject(name), name) for name in names]
            if all(cause in of_values.values() for cause in found):
                return found[0]
        return _Cause("outcome", change.detail.partition("\n")[0])

    return [of_outcome(each) if each.metric == "outcome" else of_values[each.metric] for each in changes]


def _title(cause: _Cause, changes: Sequence[Change]) -> str:
    if cause.subject == "outcome":
        return cause.text[:1].upper() + cause.text[1:].rstrip(".")
    own = [each for each in changes if each.metric != "outcome" and _own(each) == cause.subject]
    worse, better = _TITLES[cause.subject]
    title = (worse if changes[0].outcome == "regressed" else better).format(
        candidate=show(max((each.candidate or 0 for each in own), default=0), "s"),
        share=f"{max((abs(each.change or 0) for each in own), default=0) * 100:,.0f} %",
        text=cause.text,
    )
    periods = (found[0] for each in own if (found := re.search(r", every [\d.,]+ \w+", each.detail)))
    return title + next(periods, "")


def _group(cause: _Cause, changes: Sequence[Change]) -> Group:
    def rank(change: Change) -> tuple[bool, bool, float]:
        return change.metric != "outcome", _own(change) != cause.subject, -_factor(change)

    ranked = sorted(changes, key=rank)
    return Group(_title(cause, ranked), ranked[0].outcome, ranked)


def _rank(group: Group) -> tuple[int, int, float]:
    """Wrong data or a hang, then a broken limit, then a value that moved, then an advisory rule."""
    values = [change for change in group.changes if change.metric != "outcome"]
    first = group.changes[0]
    weight = 3 if first.detail.startswith(NEW_WARNING) else 2 if first.metric != "outcome" else bool(values)
    return _OUTCOMES.index(group.outcome), weight, -max(map(_factor, values), default=len(group.changes))


def groups_of(changes: Sequence[Change]) -> list[Group]:
    """All but the unchanged, the worst first. It needs only what release 0.1 stored too."""
    tests: dict[tuple[Result, str | None, str], list[Change]] = defaultdict(list)
    recurring_s: dict[tuple[Result, str | None], float] = defaultdict(float)
    grouped: dict[tuple[Result, _Cause], list[Change]] = defaultdict(list)
    for change in changes:
        if change.outcome == "inconclusive":
            why = change.detail.partition("\n")[0]
            grouped[change.outcome, _Cause("outcome", f"{NOT_COMPARED}{why}".rstrip(": "))].append(change)
        elif change.outcome != "unchanged":
            tests[change.outcome, change.drive, change.test].append(change)
            if _own(change) == "recurring stall":
                drive = change.outcome, change.drive
                recurring_s[drive] = max(recurring_s[drive], _larger(change))
    for (outcome, serial, _), own in tests.items():
        for change, cause in zip(own, _causes_in_test(own, recurring_s[outcome, serial]), strict=True):
            grouped[outcome, cause].append(change)
    return sorted((_group(cause, own) for (_, cause), own in grouped.items()), key=_rank)
