"""Histories of run folders with chosen values."""

import random

from ssdgate.health.snapshot import Health
from ssdgate.record import model
from ssdgate.record.checks import judge

TEST = "mine.py::test_load"


def result(iops, stall=0.0, test_id=TEST, serial="S1", paced=False, depth=32, **fields):
    """It fails under 500 IOPS."""
    workload = model.WorkloadResult(
        name="random write",
        judged=True,
        metrics=model.Metrics(mean_iops=iops, max_stall_s=stall, max_recurring_stall_s=stall),
        stalls=[],
        load={"queue_depth": depth},
        duration_s=60,
        steady_from_s=0,
        read_bytes=0,
        written_bytes=0,
        cpu_share=None,
        mean_depth=None,
        host_paced=paced,
        trace="trace.json",
    )
    check = judge("custom.min_iops", iops, ">=", 500, "IOPS")
    fields = {"outcome": "pass" if check.passed else "fail", "checks": [check]} | fields
    return model.TestResult(
        id=test_id, suite="mine.py", drive=serial, measured=True, workloads=[workload], **fields
    )


def worn(percent, written, **fields):
    after = Health(wear_used_percent=percent, host_written_bytes=written)
    return result(1000, health=model.HealthReadings(after=after), written_bytes=10**12, **fields)


def store(folder, day, tests, name="Model", firmware=None, **fields):
    about = {"model": name, "firmware": firmware or f"1.{day:02}", "interface": "nvme", "simulated": False}
    serials = dict.fromkeys(test.drive for test in tests)
    usual = {"finished": True, "policy": {}, "bench": {"kernel": "6.1"}}
    record = model.RunRecord(
        seed=day,
        started=f"2026-01-{day + 1:02}T00:00:00+00:00",
        version="1",
        drives=[model.DriveResult(serial=serial, namespace=1, **about) for serial in serials],
        tests=tests,
        **usual | fields,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "result.json").write_text(record.model_dump_json())


def history(folder, builds, **fields):
    """A build is a speed, which gets 1 % of noise, or a list of tests. The folders sort backwards."""
    rng = random.Random(1)
    for day, build in enumerate(builds):
        tests = build if isinstance(build, list) else [result(1000 * build * rng.uniform(0.99, 1.01))]
        store(folder / f"run-{99 - day}", day, tests, **fields)
