"""One test as a step of an OCP Test and Validation stream."""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePath
from typing import Any

from ssdgate.comparison.failures import errors_of, kind_of
from ssdgate.comparison.values import Value, values_of
from ssdgate.record.checks import describe
from ssdgate.record.model import TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun
from ssdgate.report import manifest
from ssdgate.report.ocptv_times import TimedTest
from ssdgate.report.wording import check_cells

Artifact = dict[str, Any]
Timed = tuple[datetime, Artifact]

HARDWARE_ID = "0"
_STATUSES = {"pass": "COMPLETE", "fail": "COMPLETE", "inconclusive": "ERROR"}
_VALIDATORS = {"<=": "LESS_THAN_OR_EQUAL", ">=": "GREATER_THAN_OR_EQUAL", "==": "EQUAL"}
_CONTENT_TYPES = {".json": "application/json", ".csv": "text/csv", ".txt": "text/plain", ".log": "text/plain"}


def written(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


def log(severity: str, message: str) -> Artifact:
    return {"log": {"severity": severity, "message": message}}


def diagnosis(kind: str, verdict: str, message: str | None = None) -> Artifact:
    return {
        "diagnosis": {"verdict": verdict, "type": kind, "message": message, "hardwareInfoId": HARDWARE_ID}
    }


def _measurement(value: Value) -> Artifact:
    fields: Artifact = {"name": value.name, "value": value.amount, "unit": value.unit or None}
    facts: Artifact = {"kind": value.kind}
    if check := value.check:
        limit = check.limit
        if check.op == "==":  # a condition
            fields["value"], limit = bool(value.amount), bool(limit)
        # A reader would judge by the validator a value that ssdgate does not trust.
        if check.passed is not None:
            fields["validators"] = [{"name": check.name, "type": _VALIDATORS[check.op], "value": limit}]
        facts |= {"result": check_cells(check)[-1], "requirement": check.requirement, "waiver": check.waiver}
    return {"measurement": fields | {"hardwareInfoId": HARDWARE_ID, "metadata": facts}}


def _series(
    timed: TimedTest,
    workload: WorkloadResult,
    head: Artifact,
    points: Iterable[tuple[float, float, Artifact]],
) -> Iterator[Timed]:
    """Each point is a time in the workload, a value and its other facts."""
    own, count = {"measurementSeriesId": head["measurementSeriesId"]}, 0
    for time_s, value, facts in points:
        time = timed.at(workload, time_s)
        if not count:
            yield time, {"measurementSeriesStart": head}
        element = {"index": count, "value": value, "timestamp": written(time)}
        yield time, {"measurementSeriesElement": own | element | {"metadata": {"time_s": time_s, **facts}}}
        count += 1
    if count:
        yield time, {"measurementSeriesEnd": own | {"totalCount": count}}


def _traces(run: StoredRun, timed: TimedTest, step_id: str) -> Iterator[Timed]:
    for number, workload in enumerate(timed.test.workloads):
        if not (workload.judged and (trace := run.trace(timed.test, workload))):
            continue
        points: dict[tuple[str, str], Iterable[tuple[float, float, Artifact]]] = {
            ("iops", "IOPS"): ((second, float(rate), {}) for second, rate in enumerate(trace.iops)),
            ("stalls", "s"): ((it.start_s, it.length_s, {"cause": it.cause}) for it in trace.stalls),
            ("temperature", "C"): (
                (it.time_s, it.celsius, {}) for it in trace.temperatures if it.celsius is not None
            ),
        }
        facts = workload.model_dump(include={"steady_from_s", "host_paced"})
        series = []
        for (name, unit), own in points.items():
            head = {"name": f"{workload.name}: {name}", "unit": unit, "hardwareInfoId": HARDWARE_ID}
            ids: Artifact = {"measurementSeriesId": f"{step_id}.{number}.{name}", "metadata": facts}
            series.append(_series(timed, workload, head | ids, own))
        yield from heapq.merge(*series, key=lambda each: each[0])


def _files(run: StoredRun, test: TestResult) -> Iterator[Artifact]:
    with suppress(OSError, ValueError, RuntimeError):  # the evidence may not have been kept
        folder = (run.folder / (test.evidence or "")).resolve()
        for name in manifest.files(folder) if run.folder.resolve() in folder.parents else ():
            where = {"displayName": name, "uri": (folder / name).as_uri(), "isSnapshot": test.interrupted}
            yield {"file": where | {"contentType": _CONTENT_TYPES.get(PurePath(name).suffix)}}


def _findings(test: TestResult) -> Iterator[Artifact]:
    """A waived failure is still the drive's failure. Only the result of the run lets it pass."""
    for check in (check for check in test.checks if not check.passed):
        if check.is_warning:
            yield log("WARNING", describe(check))
        elif check.passed is None:
            yield diagnosis("UNKNOWN", check.name, describe(check))
        elif check.waiver:
            yield diagnosis("FAIL", f"{check.name}-waived", f"{describe(check)} (waived: {check.waiver})")
        else:
            yield diagnosis("FAIL", check.name, describe(check))
    yield from (diagnosis("FAIL", kind_of(error), error) for error in errors_of(test))
    if test.outcome == "pass":
        yield diagnosis("PASS", "pass")
    elif test.outcome == "inconclusive":
        yield {
            "error": {"symptom": "interrupted" if test.interrupted else test.outcome, "message": test.reason}
        }
    elif test.outcome != "fail":
        yield log("INFO" if test.outcome == "unsupported" else "WARNING", f"{test.outcome}: {test.reason}")
    elif test.waived and not any(check.waiver for check in test.checks):
        yield diagnosis("FAIL", "waived", test.reason)


def step_of(run: StoredRun, timed: TimedTest, step_id: str) -> Iterator[Timed]:
    test = timed.test
    yield timed.start, {"testStepStart": {"name": test.id}}
    yield from _traces(run, timed, step_id)
    at_the_end = [
        *(_measurement(value) for value in values_of(test) if value.amount is not None),
        *(log("INFO", note) for note in test.notes),
        *_findings(test),
        *_files(run, test),
        {"testStepEnd": {"status": _STATUSES.get(test.outcome, "SKIP")}},
    ]
    yield from ((timed.end, artifact) for artifact in at_the_end)
