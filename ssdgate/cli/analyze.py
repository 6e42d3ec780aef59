"""`ssdgate analyze`: judges fio results that already exist, as a live run would be judged."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ssdgate.fio.logs.latency_unit import UNITS_S
from ssdgate.fio.logs.run import read_runs
from ssdgate.policy.load import keys_set_by_user, load
from ssdgate.record.checks import describe
from ssdgate.record.model import FORMAT
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.report.wording import check_cells
from ssdgate.text import one_line, printable
from ssdgate.units import show
from ssdgate.verdict.log_checks import Chosen, JudgedLogs, judge_logs, overall

_STALLS_SHOWN = 10


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="fio's logs and its report, or a folder for each host",
    )
    parser.add_argument(
        "--policy",
        metavar="NAME|FILE",
        help="client (the default), datacenter, ocp, or a file; if given, all its limits must be judged",
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="change one key of the policy"
    )
    parser.add_argument(
        "--latency-unit", choices=list(UNITS_S), help="of the latency logs: us before fio 2.99, and ns since"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write a record and its reports to a new folder"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def _print(console: Console, judged: JudgedLogs) -> None:
    run, trace, checks = judged.run, judged.trace, judged.checks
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


def _print_all(hosts: list[JudgedLogs], report: Path | None) -> None:
    console, (verdict, reason) = open_console(), overall(hosts)
    if len(hosts) == 1:
        _print(console, hosts[0])
    else:
        for host in hosts:
            say(console, one_line(f"== {host.run.files.name}"), "bold")
            _print(console, host)
            say(console)
        for host in hosts:
            say(
                console,
                one_line(f"{host.verdict:<12} {host.run.files.name}: {host.reason}."),
                STYLES[host.verdict],
            )
    if report:
        say(console, one_line(f"Report: {report}"))
    say(console, one_line(f"Verdict: {verdict}: {reason}."), STYLES[verdict])


def _fields(judged: JudgedLogs) -> dict[str, Any]:
    trace, checks, has_logs = judged.trace, judged.checks, bool(judged.run.logs)
    return {
        "verdict": judged.verdict,
        "reason": judged.reason,
        "not_judged": [check.name for check in checks if check.passed is None],
        "checks": [check.model_dump() for check in checks],
        "metrics": judged.metrics.model_dump(),
        "stalls": [asdict(stall) for stall in judged.stalls],
        "resolution_s": trace.resolution_s if has_logs else None,
        "duration_s": trace.duration_s if has_logs else None,
        "steady_from_s": trace.steady_from_s,
        "notes": judged.notes,
    }


def _print_json(hosts: list[JudgedLogs]) -> None:
    if len(hosts) == 1:
        fields = _fields(hosts[0])
    else:
        verdict, reason = overall(hosts)
        each = [{"host": host.run.files.name, **_fields(host)} for host in hosts]
        fields = {"verdict": verdict, "reason": reason, "hosts": each}
    print(json.dumps({"format": FORMAT, **fields}, indent=1))


def execute(arguments: argparse.Namespace) -> int:
    policy, out = load(arguments.policy, arguments.set), arguments.out
    if out:
        from ssdgate.report import imported  # slow to load

        imported.require_new(out)
    settings = keys_set_by_user(None, arguments.set)
    chosen = Chosen(bool(arguments.policy), keys_set_by_user(arguments.policy, arguments.set), settings)
    runs = read_runs(arguments.paths, UNITS_S.get(arguments.latency_unit))
    hosts = [judge_logs(run, policy, chosen) for run in runs]
    for host in hosts:
        if idle := sorted(settings - host.keys):
            host.notes.append(f"--set has no effect here on {', '.join(idle)}.")
    report = imported.write(out, hosts, policy) if out else None
    if arguments.json:
        _print_json(hosts)
    else:
        _print_all(hosts, report)
    return EXIT_CODES[overall(hosts)[0]]
