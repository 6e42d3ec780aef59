"""A comparison with a baseline, in words."""

from rich.console import Console

from ssdgate.record.model import Change, RunComparison
from ssdgate.report.console import STYLES, say
from ssdgate.text import one_line
from ssdgate.units import show

_STYLES = {"regressed": STYLES["fail"], "inconclusive": STYLES["inconclusive"], "improved": STYLES["pass"]}


def notable(comparison: RunComparison) -> list[Change]:
    """All but the unchanged, regressions first."""
    return [change for outcome in _STYLES for change in comparison.changes if change.outcome == outcome]


def tally(comparison: RunComparison) -> str:
    outcomes = [change.outcome for change in comparison.changes]
    counts = (f"{outcomes.count(each)} {each}" for each in (*_STYLES, "unchanged") if each in outcomes)
    return ", ".join(counts) or "nothing compared"


def change_cells(change: Change) -> tuple[str, str, str]:
    """Baseline, candidate and change; empty where there is no number."""
    before, after = (
        "" if value is None else show(value, change.unit) for value in (change.baseline, change.candidate)
    )
    return before, after, "" if change.change is None else f"{change.change * 100:+,.1f} %"


def describe_change(change: Change) -> str:
    before, after, share = change_cells(change)
    amounts = f"{before or 'not measured'} to {after or 'not measured'}" if before or after else ""
    amounts += f" ({share})" if share else ""
    return one_line(f"{change.metric}: {'. '.join(filter(None, (amounts, change.detail)))}")


def print_comparison(console: Console, comparison: RunComparison) -> None:
    say(console, one_line(f"Against {', '.join(comparison.baselines)}: {tally(comparison)}."))
    heading = None
    for change in notable(comparison):
        if heading != (heading := (change.outcome, change.test)):
            say(console, one_line(f"{change.outcome:<12} {change.test}"), _STYLES[change.outcome])
        say(console, f"    {describe_change(change)}")
    for warning in comparison.warnings:
        say(console, one_line(f"Warning: {warning}"), STYLES["inconclusive"])
