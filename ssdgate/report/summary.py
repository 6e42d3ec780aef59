"""The end of a run on the terminal: every check, what went wrong, and the verdict."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console

from ssdgate.record.model import Check, DriveResult, RunRecord, TestResult
from ssdgate.report.changes import print_comparison
from ssdgate.report.console import STYLES, say
from ssdgate.text import one_line
from ssdgate.units import show

REPORT = "report.html"
CHECK_HEADINGS = ("Check", "Value", "Limit", "Result")


def describe_drive(drive: DriveResult) -> str:
    parts = [drive.model or "unidentified", f"firmware {drive.firmware or 'unknown'}"]
    parts.append("NVMe" if drive.interface == "nvme" else "SATA")
    if drive.capacity_bytes:
        parts.append(show(drive.capacity_bytes, "B"))
    return one_line(f"{drive.serial}: {', '.join(parts)}{' (simulated)' * drive.simulated}")


def check_cells(check: Check) -> tuple[str, str, str, str]:
    result = {True: "pass", False: "fail", None: "inconclusive"}[check.passed]
    result = "waived" if check.waiver else result
    if check.op == "==":
        return check.name, "holds" if check.passed else "broken", "", result
    return check.name, show(check.value, check.unit), f"{check.op} {show(check.limit, check.unit)}", result


def _outcome(test: TestResult) -> str:
    return f"{test.outcome}, waived" if test.waived else test.outcome


def remarks(record: RunRecord) -> Iterator[str]:
    for test in record.tests:
        if test.outcome == "unsupported":
            yield f"Unsupported: {test.id}: {test.reason}"
        judged = any(workload.judged for workload in test.workloads)
        if (
            test.outcome == "pass"
            and judged
            and all(check.name.startswith("health.") for check in test.checks)
        ):
            yield f"No limit: {test.id} gave the gate no limit for its workload"
    for test_id, option in record.left_out.items():
        yield f"Left out: {test_id}: it needs {option}"
    for use in record.waivers:
        state = {True: "Waived", False: "Waiver no longer needed", None: "Waiver not exercised"}[use.needed]
        if use.needed is False and record.partial:
            state = "Waiver not needed by these tests"
        yield f"{state}: {' in '.join(filter(None, (use.check, use.test)))}: {use.reason}"


def _is_news(check: Check) -> bool:
    """Counts of nothing, such as the counters that every test gets unasked, would bury the rest."""
    return not check.passed or (check.op != "==" and bool(check.unit or check.value))


def _print_table(console: Console, tests: Sequence[TestResult]) -> None:
    """An id has a line to itself and is never cut, so that it can be pasted."""
    shown = [[check_cells(check) for check in test.checks if _is_news(check)] for test in tests]
    for test, rows in zip(tests, shown, strict=True):
        figures = (
            figure for figure in test.figures if figure.value and not figure.name.startswith("health.")
        )
        rows += [(figure.name, show(figure.value, figure.unit), "no limit", "") for figure in figures]
    widths = [max((len(row[column]) for rows in shown for row in rows), default=0) for column in range(3)]
    for test, rows in zip(tests, shown, strict=True):
        say(console, f"{_outcome(test):<12} {one_line(test.id)}", STYLES.get(test.outcome, ""))
        for *cells, result in rows:
            aligned = "  ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
            say(console, one_line(f"    {aligned}  {result}"), STYLES.get(result, "") * (result != "pass"))


def print_summary(console: Console, record: RunRecord, folder: Path) -> None:
    say(console)
    _print_table(console, record.tests)
    for test in record.tests:
        if test.outcome not in ("pass", "unsupported"):
            say(console)
            say(console, f"{_outcome(test).upper()} {test.id}", STYLES.get(test.outcome, ""))
            lines = [*test.reason.splitlines(), *test.notes]
            if test.evidence and test.outcome in ("fail", "inconclusive"):
                lines.append(f"Evidence: {folder / test.evidence}/")
            if test.repeat and test.outcome in ("fail", "inconclusive"):
                lines.append(f"Repeat: {test.repeat}")
            say(console, "\n".join(f"  {line}" for line in lines))
    if record.comparison:
        say(console)
        print_comparison(console, record.comparison)
    say(console)
    for remark in remarks(record):
        say(console, one_line(remark))
    for drive in record.drives:
        say(console, describe_drive(drive))
    say(console, f"Record: {folder}/")
    if (folder / REPORT).is_file():
        say(console, f"Report: {folder / REPORT}")
    marks = ["partial"] * record.partial + ["simulated"] * any(drive.simulated for drive in record.drives)
    remark = f" ({', '.join(marks)})" if marks else ""
    say(console, f"Verdict: {record.verdict}{remark}: {record.reason}.", STYLES[record.verdict])
