"""What has moved, in words, for the terminal and the page."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssdgate.report.wording import counted, grouped
from ssdgate.trend.model import Move, TestTrend, Trend, ValueTrend, Wear
from ssdgate.trend.wear import latest
from ssdgate.units import show


@dataclass(frozen=True)
class Finding:
    title: str
    state: str
    """An outcome, or "warning" for what was worse and has recovered."""
    rows: list[tuple[TestTrend | ValueTrend, str]]


def amounts(before: float, after: float, change: float | None, unit: str) -> str:
    share = "" if change is None else f" ({change * 100:+,.1f} %)"
    return f"{show(before, unit)} to {show(after, unit)}{share}"


def _when(trend: Trend, move: Move) -> str:
    first, last = (trend.builds[build].name for build in (move.build, move.last_build))
    return f"a step at {first}" if move.kind == "step" else f"a drift from {first} to {last}"


def _failing(trend: Trend, test: TestTrend) -> str:
    if test.first_failing is None:
        return test.detail
    first = trend.builds[test.first_failing].name
    if test.failing_since is None:
        return f"it failed in {counted(test.outcomes.count('fail'), 'build')}, first in {first}"
    earlier = "" if test.failing_since == test.first_failing else f", and first failed in {first}"
    return f"it fails since {trend.builds[test.failing_since].name}{earlier}; {test.detail}".rstrip("; ")


def name_of(each: TestTrend | ValueTrend) -> str:
    return each.test if isinstance(each, TestTrend) else f"{each.metric} in {each.test}"


def worst(trend: Trend, found: Sequence[TestTrend | ValueTrend]) -> str:
    first = found[0]
    if isinstance(first, TestTrend):
        how = _failing(trend, first)
    elif first.detail:
        how = first.detail
    else:
        move = max((move for move in first.moves if move.worse), key=lambda move: move.tolerances)
        how = f"{amounts(move.before, move.after, move.change, first.unit)}, {_when(trend, move)}"
    more = f"; and {len(found) - 1} more" if len(found) > 1 else ""
    return f"{name_of(first)}: {how.splitlines()[0] if how else ''}{more}"


def findings(trend: Trend) -> list[Finding]:
    """Values that move at one build share a cause, so they stand together. The worst come first."""
    rows: list[tuple[tuple[str, str], tuple[TestTrend | ValueTrend, str]]] = []
    for test in trend.tests:
        if test.outcome == "inconclusive":
            rows.append((("inconclusive", "Cannot tell"), (test, test.detail)))
        elif test.outcome == "regressed":
            since = test.failing_since
            title = "Newly broken rules" if since is None else f"Failing since {trend.builds[since].name}"
            rows.append((("regressed", title), (test, _failing(trend, test))))
        elif test.first_failing is not None:
            rows.append((("warning", "Other failures"), (test, _failing(trend, test))))
    for value in trend.values:
        if value.outcome == "inconclusive":
            ends = [each for each in value.values if each is not None]
            text = f"{amounts(ends[0], ends[-1], None, value.unit)}; {value.detail}"
            rows.append((("inconclusive", "Cannot tell"), (value, text)))
        for move in sorted(value.moves, key=lambda move: -move.tolerances):
            state = (
                "improved" if not move.worse else "regressed" if value.outcome == "regressed" else "warning"
            )
            title = f"{'Worse' if move.worse else 'Better'}: {_when(trend, move)}"
            rows.append(((state, title), (value, amounts(move.before, move.after, move.change, value.unit))))
    found = [Finding(title, state, own) for (state, title), own in grouped(rows).items()]
    return sorted(found, key=lambda it: ("regressed", "inconclusive", "warning", "improved").index(it.state))


WEAR_COLUMNS = ("Sample", "Runs", "Written by them", "Wear counter", "Rating", "Of it used", "Runs left")


def wear_cells(wear: Wear) -> list[str]:
    first, last = latest(wear.wear_used_percent[::-1]), latest(wear.wear_used_percent)
    return [
        wear.serial,
        str(len(wear.builds)),
        show(wear.written_by_runs_bytes, "B"),
        "not reported" if last is None else f"{first} % to {last} %",
        show(wear.rated_bytes, "B") + ", assumed" * wear.rating_assumed if wear.rated_bytes else "unknown",
        "unknown" if wear.rating_used is None else f"{wear.rating_used * 100:,.1f} %",
        "unknown" if wear.runs_left is None else f"about {wear.runs_left:,}",
    ]
