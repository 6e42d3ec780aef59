"""`ssdgate analyze`: judges fio logs that already exist, as a live run would be judged."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from ssdgate.fio.logs.run import ImportedRun, read_run
from ssdgate.policy.load import keys_set_by_user, load
from ssdgate.record.checks import describe
from ssdgate.record.model import FORMAT, Metrics
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.report.wording import check_cells
from ssdgate.text import one_line, printable
from ssdgate.units import show
from ssdgate.verdict.log_checks import JudgedLogs, judge_logs

_STALLS_SHOWN = 10


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="one fio run's logs and JSON, or their folder"
    )
    parser.add_argument(
        "--policy", metavar="NAME|FILE", help="client (the default), datacenter, ocp, or a file"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change one key of the policy"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _print(run: ImportedRun, judged: JudgedLogs) -> None:
    console, trace, checks = open_console(), run.trace, judged.checks
    if run.logs:
        rows = "averaged rows" if run.averaged else "a row for each I/O"
        say(console, f"{show(trace.duration_s, 's')} of {rows}; resolution {show(trace.resolution_s, 's')}.")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("Check", "Value", "Limit", "Result"):
        table.add_column(heading, overflow="fold")
    for check in checks:
        *cells, result = check_cells(check)
        cells.append("not judged" if check.passed is None else result)
        table.add_row(*(Text(printable(cell), style=STYLES.get(cell, "")) for cell in cells))
    console.print(table)
    say(console)
    for check in checks:
        if not check.passed:
            say(console, one_line(describe(check)), STYLES["fail"] if check.passed is False else "")
    longest = sorted(trace.stalls, key=lambda stall: -stall.length_s)[:_STALLS_SHOWN]
    if longest:
        some = ", the longest of which are" if len(trace.stalls) > len(longest) else ""
        say(console, f"Stalls: {len(trace.stalls)}{some}")
    for stall in sorted(longest, key=lambda stall: stall.start_s):
        say(console, f"  t={stall.start_s:.3f} s  {show(stall.length_s, 's')}")
    for note in judged.notes:
        say(console, one_line(note))
    say(console, f"Verdict: {judged.verdict}: {judged.reason}.", STYLES[judged.verdict])


def _print_json(run: ImportedRun, judged: JudgedLogs) -> None:
    trace, checks = judged.trace, judged.checks
    # A rate in bytes needs a block size, which an averaged IOPS log lacks.
    metrics = Metrics.of(replace(trace, bytes_per_s=trace.bytes_per_s or [0.0] * len(trace.iops)))
    if not trace.bytes_per_s:
        metrics.mean_bytes_per_s = None
    result = {
        "format": FORMAT,
        "verdict": judged.verdict,
        "reason": judged.reason,
        "not_judged": [check.name for check in checks if check.passed is None],
        "checks": [check.model_dump() for check in checks],
        "metrics": metrics.model_dump(),
        "stalls": [asdict(replace(stall, cause="unknown")) for stall in trace.stalls],
        "resolution_s": trace.resolution_s if run.logs else None,
        "duration_s": trace.duration_s if run.logs else None,
        "steady_from_s": trace.steady_from_s,
        "notes": judged.notes,
    }
    print(json.dumps(result, indent=1))


def execute(arguments: argparse.Namespace) -> int:
    policy = load(arguments.policy, arguments.set)
    run = read_run(arguments.paths)
    judged = judge_logs(run, policy, keys_set_by_user(arguments.policy, arguments.set))
    if idle := sorted(keys_set_by_user(None, arguments.set) - judged.keys):
        judged.notes.append(f"--set has no effect here on {', '.join(idle)}.")
    (_print_json if arguments.json else _print)(run, judged)
    return EXIT_CODES[judged.verdict]
