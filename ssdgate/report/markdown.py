"""summary.md, for a merge request or a job summary."""

import re
from collections.abc import Sequence

from ssdgate.record.model import RunRecord
from ssdgate.report import changes, lot, overview, wording
from ssdgate.report.wording import counted, describe_drive, describe_model, is_lot, labels
from ssdgate.text import one_line

_MOST_ITEMS = 10
_MOST_CHANGES_OF_A_CAUSE = 3
_MOST_CHARACTERS = 300


def _code(text: str, most: int = _MOST_CHARACTERS) -> str:
    """Only in a code span do forges leave alone markup, links, @names and #numbers alike."""
    text = one_line(" ".join(text.split()))
    if len(text) > most:
        text = f"{text[:most]}..."
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _section(heading: str, items: Sequence[str], most: int = _MOST_ITEMS) -> list[str]:
    lines = [f"- {item}" for item in items[:most]]
    if len(items) > most:
        lines.append(f"- and {len(items) - most} more")
    return [f"### {heading}", "\n".join(lines)] if lines else []


def _failures(first: overview.Failure, *others: overview.Failure) -> str:
    where = _code(first.test) + (f" on {_code(first.drives)}" if first.drives else "")
    also = f"; also on {_code(', '.join(each.drives for each in others))}" if others else ""
    if not first.margin:
        what = ": ".join(filter(None, (first.check, first.detail or first.value)))
        return f"{where}: {_code(what)}{also}"
    amounts = f"{first.check}: {first.value}, limit {first.limit}"
    return f"{where}: {_code(amounts)} ({first.margin}){also}"


def _drives(record: RunRecord) -> list[str]:
    if not is_lot(record):
        return [_code(describe_drive(drive)) for drive in record.drives]
    rows = ["| Verdict | Serial | Drive | Host | Labels | Tests |", "|---" * 6 + "|"]
    for drive in lot.worst_first(record):
        texts = drive.serial, describe_model(drive), drive.host or "", labels(drive)
        # A bar ends a cell even inside a code span, and a backslash before it would undo its escape.
        cells = (re.sub(r"\\*\|", r"\\|", _code(text)) for text in texts)
        verdict = drive.verdict if drive.verdict == "pass" else f"**{drive.verdict}**"
        rows.append(f"| {verdict} | {' | '.join(cells)} | {lot.tally_of(record, drive)} |")
    return [f"Lot of {lot.verdicts(record)}.", "\n".join(rows)]


def _outliers(record: RunRecord) -> list[str]:
    return [
        f"{_code(serial)}: {_code(lot.describe_outlier(*first))}"
        + (f", and {counted(len(others), 'other value')}" if others else "")
        for serial, (first, *others) in lot.outliers(lot.spreads(record)).items()
    ]


def _cause(group: changes.Group) -> str:
    shown = group.changes[:_MOST_CHANGES_OF_A_CAUSE]
    lines = [f"**{group.outcome}** {_code(group.title)} ({changes.extent(group)})"]
    lines += [f"{_code(change.test)}: {_code(changes.describe_change(change))}" for change in shown]
    lines += [f"and {more} more"] if (more := len(group.changes) - len(shown)) else []
    return "\n  - ".join(lines)


def render(record: RunRecord) -> str:
    marks = overview.marks(record)
    remark = f" ({', '.join(marks)})" if marks else ""
    blocks = [f"## ssdgate: {record.verdict}{remark}", _code(record.reason), *_drives(record)]
    blocks += _section("Failed", [_failures(*same) for same in overview.failures_by_check(record)])
    warnings = [*lot.unlike_drives(record), *wording.warnings(record)]
    whole = [_code(each, 3 * _MOST_CHARACTERS) for each in warnings]  # the remedy comes last
    blocks += _section("Bench and method", whole, 3 * _MOST_ITEMS)
    blocks += _section("Outliers, which change no verdict", _outliers(record))
    if comparison := record.comparison:
        items = [f"baseline: {_code(changes.baseline_names(comparison))}"] if comparison.baselines else []
        items += [_code(comparison.reason)] if comparison.reason != record.reason else []
        items += [changes.tally(comparison), *map(_cause, changes.by_cause(comparison))]
        blocks += _section(f"Against the baseline: {comparison.verdict}", items)
        blocks += _section("Warnings of the comparison", [_code(each) for each in comparison.warnings])
    blocks += _section("Not measured, left out or waived", [_code(each) for each in overview.caveats(record)])
    resumes = [_code(each) for each in wording.interruptions(record)]
    blocks += _section("Interruptions", resumes, len(resumes))
    blocks.append("Plots and evidence: `report.html`, in the run's folder.")
    return "\n\n".join(filter(None, blocks)) + "\n"
