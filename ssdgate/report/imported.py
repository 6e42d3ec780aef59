"""The folder of `ssdgate analyze --out`: a record like a run's, with a test for each host."""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from ssdgate.analysis.trace import LatencyPeak, Trace
from ssdgate.errors import Refused
from ssdgate.policy.model import Policy, resolved
from ssdgate.record import folder as run_folder
from ssdgate.record.checks import describe
from ssdgate.record.model import DriveResult, RunRecord, TestResult, WorkloadResult, kept_stalls
from ssdgate.record.stored import StoredRun
from ssdgate.report import junit
from ssdgate.report.summary import REPORT
from ssdgate.report.write import write_reports
from ssdgate.text import one_line
from ssdgate.verdict.log_checks import JudgedLogs, overall

_TRACE = "trace.json"


def require_new(folder: Path) -> None:
    """So that neither a run nor the input can be overwritten."""
    run_folder.require_room(folder)
    try:
        if os.path.isdir(folder) and os.listdir(folder):
            raise Refused(f"{folder} is not empty. Choose a new folder for --out.")
    except OSError as error:
        raise Refused(f"cannot use {folder}: {error.strerror}. Choose another --out.") from None


def _trace(host: JudgedLogs) -> Trace:
    """A stored trace has both rates for each second. Where the logs have neither, no second is drawn."""
    trace, slowest = host.trace, host.run.slowest_each_second_s
    measured = len(trace.iops or trace.bytes_per_s)
    zeros = [0.0] * (measured or int(trace.duration_s))
    each_second = [] if slowest is None else enumerate(slowest.tolist())
    peaks = [LatencyPeak(at, at + 1, seconds) for at, seconds in each_second if seconds]
    highest_s = max((peak.latency_s for peak in peaks), default=0)
    return replace(
        trace,
        iops=trace.iops or zeros,
        bytes_per_s=trace.bytes_per_s or zeros,
        idle_seconds=frozenset(range(measured, len(zeros))),
        stalls=host.stalls,
        latency_peaks=[*peaks, *(peak for peak in trace.latency_peaks if peak.latency_s > 1.01 * highest_s)],
    )


def _test(host: JudgedLogs) -> TestResult:
    run, trace, stalls = host.run, host.trace, kept_stalls(host.stalls)
    broken = "\n".join(describe(check) for check in host.checks if check.passed is False)
    test = TestResult(
        id="analyze::fio_results",
        suite="analyze",
        drive=one_line(run.files.name),
        outcome=host.verdict,
        reason=broken or one_line(host.reason),
        measured=any(check.passed is not None for check in host.checks),
        checks=host.checks,
        metrics=host.metrics,
        stalls=stalls,
        notes=list(map(one_line, host.notes)),
        duration_s=trace.duration_s or (max(run.summary.runtimes_ms) / 1000 if run.summary else None),
    )
    if run.logs:
        test.evidence = run_folder.evidence_folder(test)
        workload = WorkloadResult(
            name="fio logs",
            judged=True,
            metrics=host.metrics,
            stalls=stalls,
            load={},
            duration_s=trace.duration_s,
            steady_from_s=trace.steady_from_s,
            read_bytes=0,
            written_bytes=0,
            cpu_share=None,
            mean_depth=None,
            host_paced=False,
            trace=_TRACE,
        )
        test.workloads = [workload]
    return test


def write(folder: Path, hosts: Sequence[JudgedLogs], policy: Policy) -> Path:
    """Returns the page."""
    tests = [_test(host) for host in hosts]
    record = RunRecord(
        seed=0,
        started=run_folder.timestamp(),
        version=metadata.version("pytest-ssdgate"),
        policy=resolved(policy),
        bench={},
        drives=[
            DriveResult(serial=it.drive, namespace=None, interface="unknown", simulated=False) for it in tests
        ],
        tests=tests,
        imported=list(dict.fromkeys(one_line(str(path)) for host in hosts for path in host.run.files.paths)),
    )
    run_folder.claim(folder, record.model_dump_json())
    try:
        for host, test, drive in zip(hosts, tests, record.drives, strict=True):
            drive.verdict = host.verdict
            if test.evidence:
                (folder / test.evidence).mkdir(parents=True, exist_ok=True)
                run_folder.save_trace(folder / test.evidence / _TRACE, _trace(host))
        record.verdict, reason = overall(hosts)
        record.reason, record.finished = one_line(reason), True
        run_folder.write_atomically(folder / "junit.xml", junit.render(record))
        run_folder.write_atomically(folder / run_folder.RESULT, record.model_dump_json(indent=1))
        write_reports(StoredRun(folder, record))
    except OSError as error:
        raise Refused(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    return folder / REPORT
