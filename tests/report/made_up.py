"""Run folders made by hand, for what no short simulated run leaves."""

import json
from collections.abc import Sequence
from pathlib import Path

from ssdgate.analysis.trace import LatencyPeak, Stall, Trace
from ssdgate.health.snapshot import Health
from ssdgate.record import model
from ssdgate.record.checks import describe, judge
from ssdgate.record.folder import save_trace
from ssdgate.record.stored import StoredRun
from ssdgate.record.verdict import settle

MARKUP = '</script><img src="x.png" onerror="window.pwned=1"><b>@all</b> `[a](b)` | &amp; <!--'
SUSTAINED = "consistency::test_sustained_random_write[spare={}]"


def trace(iops: Sequence[float], stalls: Sequence[Stall] = ()) -> Trace:
    return Trace(
        duration_s=len(iops),
        iops=iops,
        bytes_per_s=[4096 * each for each in iops],
        stalls=stalls,
        latency_peaks=[LatencyPeak(second, second + 1, 0.002) for second in range(min(len(iops), 10))],
        latency_percentiles={50: 0.001, 99: 0.002},
        written_bytes=int(4096 * sum(iops)),
    )


def result(folder: Path, test_id: str, traces: dict[str, Trace], steady_from: float = 0) -> model.TestResult:
    """Its last trace is held to 1,000 IOPS."""
    evidence = folder / f"test-{len(list(folder.glob('test-*')))}"
    evidence.mkdir(parents=True)
    entry = {
        "time_s": 0,
        "duration_s": 1,
        "command": test_id,
        "ok": True,
        "status": "success",
        "replay": None,
    }
    (evidence / "commands.jsonl").write_text(json.dumps(entry) + "\n")
    workloads = []
    for number, (name, each) in enumerate(traces.items()):
        save_trace(evidence / f"{number}.json", each)
        workloads.append(
            model.WorkloadResult(
                name=name,
                judged=True,
                metrics=model.Metrics(),
                stalls=[],
                load={},
                duration_s=each.duration_s,
                steady_from_s=steady_from,
                read_bytes=0,
                written_bytes=each.written_bytes,
                cpu_share=None,
                mean_depth=None,
                host_paced=False,
                trace=f"{number}.json",
            )
        )
    checks = [judge("consistency.min_iops", min(each.iops), ">=", 1000, "IOPS") for each in traces.values()][
        -1:
    ]
    broken = [describe(check) for check in checks if not check.passed]
    return model.TestResult(
        id=test_id,
        suite=test_id.partition("::")[0],
        drive="S1",
        outcome="fail" if broken else "pass",
        reason="\n".join(broken),
        measured=True,
        checks=checks,
        workloads=workloads,
        health=model.HealthReadings(before=Health(media_errors=1), after=Health(media_errors=4)),
        evidence=evidence.name,
    )


def stored(folder: Path, tests: list[model.TestResult], name: str = "Model", **fields) -> StoredRun:
    drive = model.DriveResult(
        serial="S1", namespace=1, model=name, firmware="1.0", interface="nvme", simulated=True
    )
    record = model.RunRecord(
        finished=True,
        seed=1,
        started="2026-01-01T00:00:00+00:00",
        version="1",
        policy={"name": name, "consistency": {"min_iops": 1000.0}},
        bench={"kernel": name},
        drives=[drive],
        tests=tests,
        **fields,
    )
    settle(record)
    (folder / "result.json").write_text(record.model_dump_json())
    return StoredRun(folder, record)


def comparison(verdict: str, *outcomes: str, text: str = "a::b") -> model.RunComparison:
    changes = [
        model.Change(
            test=text,
            metric=f"{each}_iops",
            unit="IOPS",
            baseline=2000,
            candidate=1500,
            change=-0.25,
            outcome=each,
        )
        for each in outcomes
    ]
    return model.RunComparison(
        verdict=verdict, reason=f"why {text}", baselines=["old"], changes=changes, warnings=[f"kernel {text}"]
    )


def lot(folder: Path, drives: Sequence[list[model.TestResult]], **fields) -> StoredRun:
    """The drives are D00, D01 and so on, each with its list of tests."""
    folder.mkdir(exist_ok=True)
    record = stored(folder, [], **fields).record
    [first], record.drives = record.drives, []
    for number, tests in enumerate(drives):
        serial = f"D{number:02}"
        own = {"serial": serial, "host": f"rack{number % 2}", "labels": {"slot": str(number)}}
        record.drives.append(first.model_copy(update=own))
        record.tests += [test.model_copy(update={"drive": serial}, deep=True) for test in tests]
    settle(record)
    (folder / "result.json").write_text(record.model_dump_json())
    return StoredRun(folder, record)


def bare(test_id: str = "a::b", outcome: model.Outcome = "pass", **fields) -> model.TestResult:
    """A test without evidence."""
    return model.TestResult(id=test_id, suite="a", drive="S1", outcome=outcome, measured=True, **fields)
