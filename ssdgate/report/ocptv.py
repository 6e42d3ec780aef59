"""One drive's run as a stream of the OCP Test and Validation Output Specification 2.0.

The `ocptv` library would stamp each line with the time of the export.
"""

import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ssdgate.comparison.causes import groups_of
from ssdgate.record.model import DriveResult, RunComparison, RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.record.verdict import against_baseline, decide
from ssdgate.report import wording
from ssdgate.report.changes import baseline_names, describe_change
from ssdgate.report.ocptv_steps import HARDWARE_ID, Artifact, Timed, diagnosis, log, step_of, written
from ssdgate.report.ocptv_times import TimedTest, moment, timed_tests

START = '{"schemaVersion":'
"""How every stream begins."""
_ENDINGS = {
    "pass": ("COMPLETE", "PASS"),
    "fail": ("COMPLETE", "FAIL"),
    "inconclusive": ("ERROR", "NOT_APPLICABLE"),
    "unsupported": ("SKIP", "NOT_APPLICABLE"),
}
"""The specification allows no other pair."""


def _without_nulls(value: Any) -> Any:
    """The schemas allow none."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value if each is not None] if isinstance(value, list) else value


def _prefixed(prefix: str, table: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{key}": "none" if value is None else value for key, value in table.items()}


def _dut(record: RunRecord, drive: DriveResult) -> Artifact:
    bench = drive.bench or record.bench
    tools = bench["tools"] if isinstance(bench.get("tools"), dict) else {}
    software = [
        ("drive firmware", drive.firmware, "FIRMWARE"),
        ("kernel", bench.get("kernel"), "SYSTEM"),
        ("ssdgate", record.version, "APPLICATION"),
        *((name, version, "APPLICATION") for name, version in (tools | record.plugins).items()),
    ]
    hardware = {"hardwareInfoId": HARDWARE_ID, "name": drive.model or "unidentified"}
    facts = {"simulated", "interface", "namespace", "capacity_bytes", "block_size", "firmware_sha256"}
    return {
        "dutInfoId": drive.serial,
        "name": wording.describe_model(drive),
        "platformInfos": [{"info": "simulated"}] if drive.simulated else None,
        "hardwareInfos": [hardware | {"serialNumber": drive.serial, "computerSystem": drive.host}],
        "softwareInfos": [
            {"softwareInfoId": str(number), "name": name, "version": str(version), "softwareType": kind}
            for number, (name, version, kind) in enumerate(each for each in software if each[1])
        ],
        "metadata": drive.model_dump(include=facts) | _prefixed("label", drive.labels),
    }


def _start(record: RunRecord, drive: DriveResult, tests: Sequence[TimedTest]) -> Artifact:
    parameters: dict[str, Any] = {"seed": record.seed}
    for name, table in record.policy.items():
        parameters |= _prefixed(name, table) if isinstance(table, dict) else {f"policy.{name}": table}
    words = []
    if given := record.invocation:
        words = ["pytest", *given.pytest_words, *(f"--drive={name}" for name in given.drives), *given.options]
    facts = {
        "simulated": drive.simulated,
        "partial": record.partial,
        "finished": record.finished,
        "times": "estimated" if any(each.estimated for each in tests) else "recorded",
    }
    return {
        "name": "ssdgate",
        "version": record.version,
        "commandLine": shlex.join(words),
        "parameters": parameters,
        "dutInfo": _dut(record, drive),
        "metadata": facts | _prefixed("label", record.labels),
    }


def _comparison(comparison: RunComparison, serial: str) -> Iterator[Artifact]:
    verdict = against_baseline(comparison, serial)
    groups = groups_of([change for change in comparison.changes if change.drive in (None, serial)])
    yield {"testStepStart": {"name": "comparison with the baseline"}}
    yield log("INFO", f"Baseline: {baseline_names(comparison)}")
    yield from (log("WARNING", warning) for warning in comparison.warnings)
    for group in groups:
        lines = "\n".join([group.title, *(f"{it.test}: {describe_change(it)}" for it in group.changes)])
        if group.outcome == "regressed":
            yield diagnosis("FAIL", "regressed", lines)
        else:
            yield log("INFO" if group.outcome == "improved" else "WARNING", lines)
    if verdict == "pass":
        yield diagnosis("PASS", "no-regression")
    elif verdict == "inconclusive":
        yield {"error": {"symptom": "not-comparable", "message": comparison.reason}}
    yield {"testStepEnd": {"status": _ENDINGS[verdict][0]}}


def _end(record: RunRecord, drive: DriveResult) -> Iterator[Artifact]:
    own = record.model_copy(
        update={
            "drives": [drive],
            "tests": [test for test in record.tests if test.drive == drive.serial],
            "waivers": [use for use in record.waivers if use.drive == drive.serial],
        }
    )
    yield from (log("INFO", each) for each in (*wording.remarks(own), *wording.interruptions(record)))
    yield from (log("WARNING", each) for each in wording.warnings(own))
    by_tests, reason = decide(own.tests, finished=record.finished)
    ending: str = drive.verdict if by_tests == "pass" or drive.verdict == "fail" else by_tests
    if not record.finished:
        yield {"error": {"symptom": "unfinished", "message": "the run did not finish"}}
    elif ending == "inconclusive" and {test.outcome for test in own.tests} == {"unsupported"}:
        ending = "unsupported"
    elif by_tests == "inconclusive":
        yield {"error": {"symptom": "inconclusive", "message": reason}}
    yield {"testRunEnd": dict(zip(("status", "result"), _ENDINGS[ending], strict=True))}


def _artifacts(run: StoredRun, drive: DriveResult, warnings: Iterable[str]) -> Iterator[Timed]:
    record = run.record
    started, tests = moment(record.started), timed_tests(record, drive.serial)
    yield started, {"schemaVersion": {"major": 2, "minor": 0}}
    yield started, {"testRunArtifact": {"testRunStart": _start(record, drive, tests)}}
    yield from ((started, {"testRunArtifact": log("WARNING", warning)}) for warning in warnings)
    ended = max((each.end for each in tests), default=started)
    steps: list[Iterable[Timed]] = [step_of(run, test, str(number)) for number, test in enumerate(tests)]
    if record.comparison:
        steps.append((ended, artifact) for artifact in _comparison(record.comparison, drive.serial))
    for number, step in enumerate(steps):
        for time, artifact in step:
            yield time, {"testStepArtifact": {"testStepId": str(number), **artifact}}
    yield from ((ended, {"testRunArtifact": artifact}) for artifact in _end(record, drive))


def render(run: StoredRun, drive: DriveResult, warnings: Iterable[str] = ()) -> str:
    """Raises ValueError or OverflowError for a record whose times are damaged."""
    lines, latest = [], moment(run.record.started)
    for number, (time, artifact) in enumerate(_artifacts(run, drive, warnings)):
        latest = max(latest, time)  # a host's clock may have been set back
        line = _without_nulls(artifact) | {"sequenceNumber": number, "timestamp": written(latest)}
        lines.append(json.dumps(line, allow_nan=False, separators=(",", ":")) + "\n")
    return "".join(lines)
