"""`ssdgate trend`: follows every value through the runs of many builds."""

import argparse
from pathlib import Path

from ssdgate.cli.compare import declare_tolerances, tolerances_of
from ssdgate.errors import Refused
from ssdgate.record.folder import RESULT, write_atomically
from ssdgate.record.stored import open_run
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.report.wording import counted
from ssdgate.report.write import REPORTS
from ssdgate.text import one_line
from ssdgate.trend import files, runs, wording
from ssdgate.trend.judge import judge
from ssdgate.trend.model import Trend

_MOST_ROWS = 5
_STYLES = STYLES | {"regressed": STYLES["fail"], "improved": STYLES["pass"]}


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit codes: 1 the latest build is worse than the first, 3 cannot tell, 2 refused, else 0"
    parser.add_argument("runs", nargs="+", metavar="DIR", help="a run, or a folder of runs")
    parser.add_argument(
        "--out",
        type=Path,
        default="trend.html",
        metavar="FILE",
        help="the page (default: trend.html); the CSV goes beside it",
    )
    declare_tolerances(parser, "the latest run's")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _outputs(out: Path) -> tuple[Path, Path]:
    if out.suffix.lower() not in (".html", ".htm", ".csv"):
        raise Refused(f"--out {out} is not the name of a page. End it with .html.")
    page, table = out.with_suffix(".html") if out.suffix.lower() == ".csv" else out, out.with_suffix(".csv")
    if (page.name in REPORTS or table.name in REPORTS) and (out.parent / RESULT).exists():
        raise Refused(f"--out {out} would replace a file of that run. Choose another --out.")
    return page, table


def _print(trend: Trend, page: Path, table: Path) -> None:
    console = open_console()

    def line(text: str, state: str = "") -> None:
        say(console, one_line(text), _STYLES.get(state, ""))

    first, last = trend.builds[0], trend.builds[-1]
    line(f"{trend.drive}: {counted(len(trend.builds), 'build')}, from {first.name} to {last.name}.")
    for finding in wording.findings(trend):
        line(finding.title, finding.state)
        for each, text in finding.rows[:_MOST_ROWS]:
            line(f"    {wording.name_of(each)}: {text}")
        if len(finding.rows) > _MOST_ROWS:
            line(f"    and {len(finding.rows) - _MOST_ROWS} more")
    for serial, *cells in map(wording.wear_cells, trend.wear[:1]):
        facts = (f"{name.lower()} {it}" for name, it in zip(wording.WEAR_COLUMNS[1:], cells, strict=True))
        most = f", the most worn of {len(trend.wear)}" if trend.wear[1:] else ""
        line(f"Sample {serial}{most}: {'; '.join(facts)}.")
    for each_left in trend.left_out:
        line(f"Left out: {each_left.folder}: {each_left.reason}", "warning")
    for warning in trend.warnings:
        line(f"Warning: {warning}.", "warning")
    line(f"Page: {page}. Table: {table}.")
    line(f"Verdict: {trend.verdict}{' (simulated)' * trend.simulated}: {trend.reason}", trend.verdict)


def execute(arguments: argparse.Namespace) -> int:
    page, table = _outputs(arguments.out)
    history = runs.read(arguments.runs)
    latest = open_run(history.kept.runs[-1].build.folder)
    trend = judge(history, latest.record, tolerances_of(latest, arguments.policy, arguments.set))
    try:
        page.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(page, files.page(trend))
        write_atomically(table, files.table(trend))
    except OSError as error:
        raise Refused(f"cannot write {page}: {error.strerror}. Choose another --out.") from None
    if arguments.json:
        print(trend.model_dump_json())
    else:
        _print(trend, page, table)
    return EXIT_CODES[trend.verdict]
