"""summary.md, for a merge request or a job summary."""

import re
from collections.abc import Sequence

from ssdgate.record.model import RunRecord
from ssdgate.report import changes, overview
from ssdgate.report.summary import describe_drive
from ssdgate.text import one_line

_MOST_ITEMS = 10
_MOST_CHARACTERS = 300


def _code(text: str) -> str:
    """Only in a code span do forges leave alone markup, links, @names and #numbers alike."""
    text = one_line(" ".join(text.split()))
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]}..."
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _section(heading: str, items: Sequence[str]) -> list[str]:
    lines = [f"- {item}" for item in items[:_MOST_ITEMS]]
    if len(items) > _MOST_ITEMS:
        lines.append(f"- and {len(items) - _MOST_ITEMS} more")
    return [f"### {heading}", "\n".join(lines)] if lines else []


def _failure(failure: overview.Failure) -> str:
    if not failure.margin:
        what = ": ".join(filter(None, (failure.check, failure.detail or failure.value)))
        return f"{_code(failure.test)}: {_code(what)}"
    amounts = f"{failure.check}: {failure.value}, limit {failure.limit}"
    return f"{_code(failure.test)}: {_code(amounts)} ({failure.margin})"


def render(record: RunRecord) -> str:
    marks = overview.marks(record)
    blocks = [f"## ssdgate: {record.verdict}" + f" ({', '.join(marks)})" * bool(marks), _code(record.reason)]
    blocks += [_code(describe_drive(drive)) for drive in record.drives]
    blocks += _section("Failed", [_failure(failure) for failure in overview.failures(record)])
    if comparison := record.comparison:
        items = [_code(comparison.reason)] * (comparison.reason != record.reason) + [
            changes.tally(comparison)
        ]
        items += [f"warning: {_code(warning)}" for warning in comparison.warnings]
        items += [
            f"**{change.outcome}** {_code(change.test)}: {_code(changes.describe_change(change))}"
            for change in changes.notable(comparison)
        ]
        blocks += _section(f"Against the baseline: {comparison.verdict}", items)
    blocks += _section("Not measured, left out or waived", [_code(each) for each in overview.caveats(record)])
    blocks.append("Plots and evidence: `report.html`, in the run's folder.")
    return "\n\n".join(filter(None, blocks)) + "\n"
