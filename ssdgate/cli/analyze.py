"""`ssdgate analyze`: judges fio logs that already exist, as a live run would be judged."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ssdgate.analysis.reading import Reading
from ssdgate.analysis.trace import MIN_STALL_S, Trace
from ssdgate.fio.logs.run import ImportedRun, read_run
from ssdgate.policy.load import keys_set_by_user, load
from ssdgate.policy.model import Policy, limit_of
from ssdgate.record.checks import describe, judge
from ssdgate.record.model import FORMAT, Check, Comparison, Metrics, Verdict
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say, say_table
from ssdgate.report.summary import CHECK_HEADINGS, check_cells
from ssdgate.text import one_line
from ssdgate.units import show

_STEADY_FROM = "consistency.steady_from"
_RATES = ("consistency.min_iops", "consistency.min_consistency")
_MIN_WINDOW_S = 60
_STALLS_SHOWN = 10
_CAUSE = "A log does not say who caused a gap: its cause is unknown, and it is judged as the drive's."


@dataclass(frozen=True)
class _Measure:
    key: str
    op: Comparison
    value: float | None
    missing: str
    """Why there may be no value."""
    pass_doubt: str = ""
    """Why the value can only fail."""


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


def _steady_window(trace: Trace, policy: Policy, own: set[str]) -> tuple[Trace, str]:
    start, seconds = policy.consistency.steady_from, len(trace.iops)
    if not seconds:
        return trace, ""
    needed = 1 if _STEADY_FROM in own else min(_MIN_WINDOW_S, policy.consistency.duration - start)
    if not start or seconds - start >= needed:
        return trace.steady_from(start), f"Rates are judged from t={start:g} s to t={seconds} s."
    short = f"The log's {seconds} s are too short for a steady window from t={start:g} s"
    if _STEADY_FROM in own:
        return trace.steady_from(start), f"{short}."
    return trace, f"{short}, so rates are judged over all of it. The drive may not have been steady."


def _rate_measures(run: ImportedRun, trace: Trace, window: str) -> list[_Measure]:
    missing = window or (
        "There is no whole second of IOPS. They need an IOPS log, a row for each I/O, "
        "or a bandwidth log with fio's JSON for the block size."
    )
    doubt = (
        f"Rows {show(run.rate_interval_s, 's')} apart can hide a slow second."
        if run.rate_interval_s > 1
        else ""
    )
    slowest: float | None = trace.min_iops
    if not run.logs and run.summary and run.summary.mean_iops:
        slowest = Reading(run.summary.mean_iops, "IOPS", "That is the mean; the slowest second had no more.")
        doubt = "The JSON has only the mean. Give the logs too."
    return [
        _Measure(_RATES[0], ">=", slowest, missing, doubt),
        _Measure(_RATES[1], ">=", trace.consistency, missing if trace.mean_iops is None else "", doubt),
    ]


def _stall_measure(key: str, seen: Reading | None, run: ImportedRun, policy: Policy) -> _Measure:
    trace, doubt = run.trace, ""
    if seen is not None:
        # A stall can reach into the window on either side, but cannot outlast the slowest I/O.
        hidden = seen + (2 * trace.resolution_s if run.averaged else 0)
        ceiling = max(min(hidden, trace.max_latency or hidden), trace.resolution_s, MIN_STALL_S)
        if ceiling > (policy[key] or 0):
            doubt = (
                f"At a resolution of {show(trace.resolution_s, 's')}, one of {show(ceiling, 's')} could hide."
            )
            doubt = doubt if run.averaged else f"Stalls are seen from {show(MIN_STALL_S, 's')} up."
    return _Measure(key, "<=", seen, "The JSON alone shows no stalls. Give the logs too.", doubt)


def _latency_measure(run: ImportedRun) -> _Measure:
    key, missing = "consistency.max_latency", "There is no latency log and no JSON."
    if run.trace.max_latency is not None or run.latency_floor_s is None:
        return _Measure(key, "<=", run.trace.max_latency, missing)
    floor = Reading(run.latency_floor_s, "s", "The slowest I/O took at least this long.")
    return _Measure(key, "<=", floor, missing, "The logs may hide a slower I/O. Give fio's JSON too.")


def _checks(run: ImportedRun, measures: Sequence[_Measure], policy: Policy) -> list[Check]:
    checks = []
    for measure in measures:
        if (limit := limit_of(policy, measure.key)).value is None:
            continue
        detail = measure.missing if measure.value is None else ""
        check = judge(measure.key, measure.value, measure.op, limit.value, limit.unit, detail)
        if check.passed and measure.pass_doubt:
            check.value, check.passed, check.detail = None, None, measure.pass_doubt
        checks.append(check)
    if run.summary and (errors := run.summary.errors):
        checks.append(judge("fio.io_errors", len(errors), "<=", 0, "", " ".join(errors)))
    return checks


def _verdict(checks: Sequence[Check], required: set[str], run: ImportedRun) -> tuple[Verdict, str]:
    if broken := [check.name for check in checks if check.passed is False]:
        return "fail", f"broke {', '.join(broken)}"
    if run.logs and run.trace.duration_s < 1:
        return "inconclusive", "the log covers less than a second, so it may be a fragment"
    if not run.logs and run.summary and max(run.summary.runtimes_ms) < 1000:
        return "inconclusive", "the run took less than a second"
    unmeasured = [check.name for check in checks if check.passed is None]
    if wanted := [name for name in unmeasured if name in required]:
        return "inconclusive", f"these files cannot measure {', '.join(wanted)}"
    if len(unmeasured) == len(checks):
        return "inconclusive", "these files can measure none of the limits"
    if not unmeasured:
        return "pass", f"all {len(checks)} limits hold"
    held = ", ".join(check.name for check in checks if check.passed)
    return "pass", f"only on {held}. Not judged: {', '.join(unmeasured)}"


def _print(
    run: ImportedRun, checks: Sequence[Check], notes: Sequence[str], verdict: Verdict, why: str
) -> None:
    console, trace = open_console(), run.trace
    if run.logs:
        rows = "averaged rows" if run.averaged else "a row for each I/O"
        say(console, f"{show(trace.duration_s, 's')} of {rows}; resolution {show(trace.resolution_s, 's')}.")
    cells = [
        (*check_cells(check)[:3], "not judged" if check.passed is None else check_cells(check)[3])
        for check in checks
    ]
    say_table(console, CHECK_HEADINGS, cells)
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
    for note in notes:
        say(console, one_line(note))
    say(console, f"Verdict: {verdict}: {why}.", STYLES[verdict])


def execute(arguments: argparse.Namespace) -> int:
    policy = load(arguments.policy, arguments.set)
    own = keys_set_by_user(arguments.policy, arguments.set)
    run = read_run(arguments.paths)
    trace, window = _steady_window(run.trace, policy, own)
    measures = [
        *_rate_measures(run, trace, window),
        _stall_measure("consistency.max_stall", trace.max_stall, run, policy),
        _latency_measure(run),
        _stall_measure("stalls.max_recurring_stall", trace.max_recurring_stall, run, policy),
    ]
    checks = _checks(run, measures, policy)
    verdict, why = _verdict(checks, own | set(_RATES if _STEADY_FROM in own else ()), run)
    notes = [*filter(None, [window]), *([_CAUSE] if run.logs else []), *run.notes]
    used = {_STEADY_FROM, "consistency.duration", *(measure.key for measure in measures)}
    if idle := sorted(keys_set_by_user(None, arguments.set) - used):
        notes.append(f"--set has no effect here on {', '.join(idle)}.")
    if not arguments.json:
        _print(run, checks, notes, verdict, why)
        return EXIT_CODES[verdict]
    # A rate in bytes needs a block size, which an averaged IOPS log lacks.
    metrics = Metrics.of(replace(trace, bytes_per_s=trace.bytes_per_s or [0.0] * len(trace.iops)))
    if not trace.bytes_per_s:
        metrics.mean_bytes_per_s = None
    result = {
        "format": FORMAT,
        "verdict": verdict,
        "reason": why,
        "not_judged": [check.name for check in checks if check.passed is None],
        "checks": [check.model_dump() for check in checks],
        "metrics": metrics.model_dump(),
        "stalls": [asdict(replace(stall, cause="unknown")) for stall in trace.stalls],
        "resolution_s": trace.resolution_s if run.logs else None,
        "duration_s": trace.duration_s if run.logs else None,
        "steady_from_s": trace.steady_from_s,
        "notes": notes,
    }
    print(json.dumps(result, indent=1))
    return EXIT_CODES[verdict]
