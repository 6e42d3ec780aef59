"""Stored runs that no drive produced."""

from pathlib import Path

import numpy as np

from ssdgate.analysis.trace import LatencyPeak, Stall, Trace
from ssdgate.policy.load import load
from ssdgate.policy.model import resolved
from ssdgate.record import model
from ssdgate.record.checks import judge
from ssdgate.record.folder import save_trace
from ssdgate.record.stored import StoredRun

POLICY = load()
TEST = "consistency::test_writes"


def flat(level: float = 20_000, seconds: int = 200, seed: int = 0) -> list[float]:
    return list(np.random.default_rng(seed).normal(level, level / 100, seconds))


def trace(iops: list[float] | None = None, stalls=(), latency_s: float = 0.005, **fields) -> Trace:
    iops = iops or flat()
    return Trace(
        duration_s=len(iops),
        iops=iops,
        bytes_per_s=[rate * 4096 for rate in iops],
        stalls=[Stall(start, length, "write", "drive") for start, length in stalls],
        latency_peaks=[LatencyPeak(second, second + 1, latency_s) for second in range(len(iops))],
        mean_latency_s=32 * len(iops) / sum(iops),
        **fields,
    )


def at_most(name: str, value: float | None, limit: float, unit: str = "s") -> model.Check:
    return judge(name, value, "<=", limit, unit)


class Runs:
    def __init__(self, folder: Path) -> None:
        self._folder, self._count = folder, 0

    def __call__(self, *traces: Trace, also=(), **test) -> StoredRun:
        """One test with a judged workload for each trace, and the tests named in `also` with none."""
        self._count += 1
        folder = self._folder / f"run{self._count}"
        (folder / "evidence").mkdir(parents=True)
        workloads = []
        for index, each in enumerate(traces):
            save_trace(folder / "evidence" / f"{index}.json", each)
            workloads.append(
                model.WorkloadResult(
                    name="random write",
                    judged=True,
                    metrics=model.Metrics.of(each),
                    stalls=list(each.stalls),
                    load={"queue_depth": 32, "seed": self._count},
                    duration_s=each.duration_s,
                    steady_from_s=each.steady_from_s,
                    read_bytes=0,
                    written_bytes=0,
                    cpu_share=None,
                    mean_depth=None,
                    host_paced=each.host_paced,
                    trace=f"{index}.json",
                )
            )
        serial = f"S{self._count}"
        passed = {"drive": serial, "outcome": "pass", "measured": True, "evidence": "evidence"}
        tests = [model.TestResult(id=TEST, suite="consistency", workloads=workloads, **passed | test)]
        tests += [model.TestResult(id=name, suite=name.partition("::")[0], **passed) for name in also]
        drive = model.DriveResult(
            serial=serial, namespace=1, model="M", interface="nvme", simulated=True, capacity_bytes=10**11
        )
        record = model.RunRecord(
            finished=True,
            seed=self._count,
            started="",
            version="",
            policy=resolved(POLICY),
            bench={"kernel": "6.1", "tools": {"fio": "3.33"}, "link": "8 GT/s"},
            drives=[drive],
            tests=tests,
        )
        return StoredRun(folder, record)


def saved(run: StoredRun) -> str:
    (run.folder / "result.json").write_text(run.record.model_dump_json())
    return str(run.folder)
