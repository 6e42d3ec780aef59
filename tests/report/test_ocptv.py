"""`ssdgate report --ocptv`. The specification's own library says which fields and words exist."""

import dataclasses
import enum
import json
import shutil
import typing
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.request import url2pathname

import pytest
from ocptv.output import objects

from ssdgate.cli.main import main
from ssdgate.record import model
from ssdgate.record.checks import judge
from ssdgate.record.stored import open_run
from ssdgate.record.verdict import settle
from ssdgate.report.ocptv_times import moment
from tests.report.made_up import MARKUP, bare, comparison, lot, result, stored, trace

RELEASED = Path(__file__).parents[1] / "released" / "0.1"
WRITTEN_AS_TEXT = {"timestamp": (str,), "hardware_info": (str, type(None))}


def kinds_of(hint):
    return typing.get_args(hint) if typing.get_origin(hint) is typing.Union else (hint,)


def is_a(value, hint):
    if typing.get_origin(hint) is list:
        kinds = kinds_of(typing.get_args(hint)[0])
        return isinstance(value, list) and all(any(is_a(it, kind) for kind in kinds) for it in value)
    if isinstance(hint, type) and issubclass(hint, enum.Enum):
        return value in [each.value for each in hint]
    if dataclasses.is_dataclass(hint):
        return fits(value, hint)
    return isinstance(value, dict if hint is objects.Metadata else typing.get_origin(hint) or hint)


def fits(message, kind):
    """It has each required field of the library's class, and no other."""
    left = dict(message)
    for field in dataclasses.fields(kind):
        hints = WRITTEN_AS_TEXT.get(field.name) or kinds_of(field.type)
        named = [(field.metadata.get("spec_field") or getattr(it, "SPEC_OBJECT", None), it) for it in hints]
        if given := [(name, hint) for name, hint in named if name in left]:
            value = left.pop(given[0][0])
            assert any(is_a(value, hint) for _, hint in given), (kind, field.name, value)
        else:
            assert type(None) in hints or typing.get_origin(field.type) is list, (kind, field.name)
    if kind is objects.RunStart:
        del left["metadata"]  # the specification has it, and the library does not
    assert not left, kind
    return True


def plain(pairs):
    assert None not in dict(pairs).values()
    return dict(pairs)


class Stream:
    def __init__(self, path):
        self.lines = [
            json.loads(line, parse_constant=pytest.fail, object_pairs_hook=plain)
            for line in path.read_text().splitlines()
        ]
        assert all(fits(line, objects.Root) for line in self.lines)
        assert [line["sequenceNumber"] for line in self.lines] == list(range(len(self.lines)))
        assert self.lines[0]["schemaVersion"] == {"major": 2, "minor": 0}
        self.start = self.lines[1]["testRunArtifact"]["testRunStart"]
        self.end = tuple(self.lines[-1]["testRunArtifact"]["testRunEnd"].values())
        self.times = [moment(line["timestamp"]) for line in self.lines]
        assert self.times == sorted(self.times)
        assert len(self["testStepStart"]) == len(self["testStepEnd"])
        for end in self["measurementSeriesEnd"]:
            own = self.elements(end["measurementSeriesId"])
            assert [each["index"] for each in own] == list(range(end["totalCount"]))

    def _with(self, name):
        artifacts = ((it, it.get("testStepArtifact") or it.get("testRunArtifact") or {}) for it in self.lines)
        return [(line, artifact[name]) for line, artifact in artifacts if name in artifact]

    def __getitem__(self, name):
        return [artifact for _, artifact in self._with(name)]

    def times_of(self, name):
        return [moment(line["timestamp"]) for line, _ in self._with(name)]

    def elements(self, series):
        return [it for it in self["measurementSeriesElement"] if it["measurementSeriesId"] == series]


def save(run):
    settle(run.record)
    (run.folder / "result.json").write_text(run.record.model_dump_json())
    return run.folder


def export(folder):
    assert main(["report", str(folder), "--ocptv", str(folder / "out.jsonl")]) == 0
    return Stream(folder / "out.jsonl")


@pytest.mark.parametrize("log", [{"severity": "LOUD", "message": ""}, {"severity": "INFO"}, {"text": ""}])
def test_the_check_against_the_library_can_fail(log):
    with pytest.raises(AssertionError):
        fits({"sequenceNumber": 1, "timestamp": "", "testRunArtifact": {"log": log}}, objects.Root)


def test_a_run_has_its_own_times_values_and_files(project):
    words = ("stalls::test_recurring_stalls[sequential]", "--set=stalls.duration=4s", "--label=build=8")
    run = project.gate(*words, drive="sim:steady,capacity=8GB")
    ended, before = datetime.now(timezone.utc), (run.folder / "report.html").stat().st_mtime_ns
    stream, stored_run = export(run.folder), open_run(run.folder)
    (test,) = stored_run.record.tests
    times = stored_run.record.invocation.test_times[test.drive][test.id]
    assert stream.times_of("testStepStart") == [moment(times.started)]
    assert moment(run.record["started"]) == stream.times[0] < stream.times[-1] == moment(times.ended) < ended
    assert stream.start["metadata"].items() >= {"label.build": "8", "times": "recorded"}.items()
    assert stream.start["dutInfo"]["metadata"]["simulated"] is True
    assert stream.start["dutInfo"]["hardwareInfos"][0]["serialNumber"] == test.drive
    (stall,) = (each for each in stream["measurement"] if each["name"] == "stalls.max_stall")
    assert stall["validators"] == [{"name": "stalls.max_stall", "type": "LESS_THAN_OR_EQUAL", "value": 0.5}]
    (rates,) = (each for each in stream["measurementSeriesStart"] if each["unit"] == "IOPS")
    elements = stream.elements(rates["measurementSeriesId"])
    assert [each["value"] for each in elements] == list(stored_run.trace(test, test.workloads[-1]).iops)
    assert times.started <= elements[0]["timestamp"] < elements[-1]["timestamp"] <= times.ended
    files = {Path(url2pathname(each["uri"].removeprefix("file://"))) for each in stream["file"]}
    assert files == {each for each in (run.folder / test.evidence).resolve().rglob("*") if each.is_file()}
    assert (run.folder / "report.html").stat().st_mtime_ns == before


WAIVED = judge("a.b", 2, "<=", 1, "s").model_copy(update={"waiver": "bug 4"})
PASS, FAIL, ERROR = ("COMPLETE", "PASS"), ("COMPLETE", "FAIL"), ("ERROR", "NOT_APPLICABLE")


@pytest.mark.parametrize(
    ("test", "finished", "end", "step", "diagnoses", "errors"),
    [
        ({}, True, PASS, "COMPLETE", ["PASS pass"], []),
        ({}, False, ERROR, "COMPLETE", ["PASS pass"], ["unfinished"]),
        ({"outcome": "fail", "reason": "the drive hung"}, True, FAIL, "COMPLETE", ["FAIL a hang"], []),
        ({"outcome": "fail", "errors": ["odd"]}, False, FAIL, "COMPLETE", ["FAIL odd"], ["unfinished"]),
        ({"outcome": "fail", "waived": True}, True, PASS, "COMPLETE", ["FAIL waived"], []),
        (
            {"outcome": "fail", "waived": True, "checks": [WAIVED]},
            True,
            PASS,
            "COMPLETE",
            ["FAIL a.b-waived"],
            [],
        ),
        ({"outcome": "inconclusive"}, True, ERROR, "ERROR", [], ["inconclusive"] * 2),
        ({"outcome": "not-run"}, True, ERROR, "SKIP", [], ["inconclusive"]),
        ({"outcome": "unsupported"}, True, ("SKIP", "NOT_APPLICABLE"), "SKIP", [], []),
    ],
)
def test_endings(tmp_path, test, finished, end, step, diagnoses, errors):
    run = stored(tmp_path, [bare().model_copy(update={"measured": True} | test)])
    run.record.finished = finished
    stream = export(save(run))
    assert (stream.end, stream["testStepEnd"]) == (end, [{"status": step}])
    assert [f"{each['type']} {each['verdict']}" for each in stream["diagnosis"]] == diagnoses
    assert [each["symptom"] for each in stream["error"]] == errors


def test_a_value_that_is_missing_or_doubted_is_not_judged(tmp_path):
    doubted = judge("doubted", 1, "<=", 2, "s").model_copy(update={"passed": None})
    checks = [judge("missing", None, "<=", 1, "s"), doubted, judge("condition", False, "==", 1, "")]
    stream = export(stored(tmp_path, [bare(outcome="fail", checks=checks)]).folder)
    found = {it["name"]: (it["value"], it.get("validators")) for it in stream["measurement"]}
    holds = {"name": "condition", "type": "EQUAL", "value": True}
    assert json.dumps(found) == json.dumps({"doubted": (1.0, None), "condition": (False, [holds])})
    assert [each["type"] for each in stream["diagnosis"]] == ["UNKNOWN", "UNKNOWN", "FAIL"]


def test_each_drive_of_a_lot_has_its_own_file_and_result(tmp_path, capsys):
    compared = comparison("fail", "regressed")
    run = lot(tmp_path, [[result(tmp_path, "a::b", {"writes": trace([2000] * 3)})]] * 2, comparison=compared)
    serial = run.record.drives[1].serial = run.record.tests[1].drive = f"../{MARKUP}"
    run.record.comparison.changes[0].drive = serial
    assert main(["report", str(save(run)), "--ocptv", str(tmp_path / "new" / "lot.jsonl")]) == 0
    paths = [Path(line.removeprefix("OCP output: ")) for line in capsys.readouterr().out.splitlines()]
    assert (paths[0].name, set(paths)) == ("lot-D00.jsonl", set((tmp_path / "new").iterdir()))
    found = [
        (it.start["dutInfo"]["dutInfoId"], it.end, it["diagnosis"][-1]["verdict"])
        for it in map(Stream, paths)
    ]
    assert found == [("D00", PASS, "no-regression"), (serial, FAIL, "regressed")]


def test_a_test_that_was_run_again_comes_last_and_a_clock_never_goes_back(tmp_path):
    spans = {"a::again": ("09", "10"), "a::first": ("02", "05"), "a::set_back": ("04", "03")}
    times = {
        name: {key: f"2026-01-01T{hour}:00:00Z" for key, hour in zip(("started", "ended"), own, strict=True)}
        for name, own in spans.items()
    }
    given = model.Invocation(
        folder="",
        options=[],
        pytest_words=[],
        autoload=False,
        images=[],
        baselines=[],
        test_times={"S1": times},
    )
    stream = export(stored(tmp_path, [bare(name) for name in spans], invocation=given).folder)
    assert [each["name"] for each in stream["testStepStart"]] == ["a::first", "a::set_back", "a::again"]
    assert [each.hour for each in stream.times_of("testStepStart")] == [2, 5, 9]


@pytest.mark.parametrize(("name", "end"), [("passed", PASS), ("failed", FAIL), ("interrupted", ERROR)])
def test_a_run_of_the_first_release_has_its_durations_added_up(tmp_path, name, end):
    folder = shutil.copytree(RELEASED / name, tmp_path / name)
    stream, record = export(folder), open_run(folder).record
    assert (stream.end, stream.start["metadata"]["times"]) == (end, "estimated")
    assert stream.times[0] == moment(record.started)
    whole = sum((timedelta(seconds=test.duration_s or 0) for test in record.tests), timedelta())
    assert stream.times[-1] - stream.times[0] == whole


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("run/result.json", "is a file of a run"),
        ("run/report.html", "is a file of a run"),
        ("run/test-0/commands.jsonl", "is a file of a run"),
        ("link", "is a file of a run"),
        ("run", "is a folder"),
        ("run/result.json/below", "cannot write"),
    ],
)
def test_no_file_of_the_run_is_replaced(tmp_path, capsys, target, words):
    folder = tmp_path / "run"
    stored(folder, [result(folder, "a::b", {})])
    (tmp_path / "link").symlink_to(folder / "result.json")
    assert export(folder).lines == export(folder).lines
    before = {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()}
    assert main(["report", str(folder), "--ocptv", str(tmp_path / target)]) == 2
    assert words in capsys.readouterr().err
    assert {each: each.read_bytes() for each in folder.rglob("*") if each.is_file()} == before


def test_a_damaged_record_is_refused_or_leads_nowhere(tmp_path, capsys):
    run = stored(tmp_path, [bare(evidence="..")])
    assert export(tmp_path)["file"] == []
    run.record.started = "yesterday"
    assert main(["report", str(save(run)), "--ocptv", str(tmp_path / "a")]) == 2
    assert "are damaged" in capsys.readouterr().err
