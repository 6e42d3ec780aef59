"""A comparison with a baseline, in words."""

from rich.console import Console

from ssdgate.comparison.causes import Group as Group
from ssdgate.comparison.causes import groups_of
from ssdgate.record.model import Change, RunComparison
from ssdgate.report.console import STYLES, say
from ssdgate.report.wording import counted, grouped
from ssdgate.text import one_line
from ssdgate.units import show

_STYLES = {"regressed": STYLES["fail"], "inconclusive": STYLES["inconclusive"], "improved": STYLES["pass"]}
_MOST_TOLD_IN_FULL = 3


def by_cause(comparison: RunComparison) -> list[Group]:
    """All but the unchanged: the worst group first, and in each the worst change first."""
    return groups_of(comparison.changes)


def notable(comparison: RunComparison) -> list[Change]:
    return [change for group in by_cause(comparison) for change in group.changes]


def baseline_names(comparison: RunComparison) -> str:
    """Such as "firmware 1.01 (monday, tuesday)". Release 0.1 stored only the folders."""
    folders = grouped(
        (" and ".join(comparison.baseline_firmware.get(folder, ())), folder)
        for folder in comparison.baselines
    )
    names = (f"firmware {it} ({', '.join(own)})" if it else ", ".join(own) for it, own in folders.items())
    return one_line("; ".join(names))


def extent(group: Group) -> str:
    tests = {change.test for change in group.changes}
    return f"{counted(len(group.changes), 'result')} in {counted(len(tests), 'test')}"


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
    say(console, f"Against {baseline_names(comparison)}: {tally(comparison)}.")
    for group in by_cause(comparison):
        say(console, one_line(f"{group.outcome:<12} {group.title} ({extent(group)})"), _STYLES[group.outcome])
        for told, (test, own) in enumerate(grouped((it.test, it) for it in group.changes).items()):
            if told < _MOST_TOLD_IN_FULL:
                say(console, "\n    ".join([f"  {one_line(test)}", *map(describe_change, own)]))
            else:
                more = f"; and {len(own) - 1} more" if own[1:] else ""
                say(console, f"  {one_line(test)}: {describe_change(own[0])}{more}")
    for warning in comparison.warnings:
        say(console, one_line(f"Warning: {warning}"), STYLES["inconclusive"])
