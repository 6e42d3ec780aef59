"""Past each limit of docs/reference/input.md, input is refused quickly and in little memory."""

import json
import resource
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from ssdgate.analysis.trace import Stall
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.policy.waivers import matches
from ssdgate.record.stored import open_run
from ssdgate.report import details, manifest
from tests.fuzz.samples import KINDS, read
from tests.report.made_up import result, stored, trace

MOST_BYTES, MOST_CPU_S = 256 * 2**20, 3


@contextmanager
def capped():
    """Past the cap, an allocation raises MemoryError."""
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before, began = resource.getrlimit(resource.RLIMIT_AS), time.thread_time()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + MOST_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
    assert time.thread_time() - began < MOST_CPU_S


def sparse(path: Path, size: int) -> Path:
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_a_huge_file(tmp_path, kind):
    with capped(), pytest.raises(Refused, match="larger than"):
        KINDS[kind][1](sparse(tmp_path / "huge", 2**33))


PAST = {
    "dotted-key": ("policy", "a." * 400_000 + "a = 1\n", "nested too deeply"),
    "dotted-table": ("bench", "[" + '"a".' * 100_000 + "a]\n", "nested too deeply"),
    "brackets": ("table", "a = " + "[{a=" * 100_000, "nested too deeply"),
    "digits": ("policy", "format = 0x" + "f" * 900_000 + "\n", "over 200 characters"),
    "open-quotes": ("policy", "a = " + '"\\' * 400_000, "not valid TOML"),
    "list": ("policy", "[stalls]\nidle_gaps = [" + "0," * 1001 + "]\n", "more than 1000"),
    "json-brackets": ("smartctl", '{"a":' * 500_000, "nested too deeply"),
    "json-digits": ("smartctl", '{"critical_warning":' + "9" * 10**6 + "}", "absurd|not a"),
    "json-spaces": (
        "smartctl",
        '{"critical_warning":0,"media_errors":"1' + " " * 10**6 + 'x"}',
        "not a count",
    ),
    "sections": ("job", "[a]\n" * 200_000, "over 256 sections"),
    "problems": ("job", "[a]\n" + "bs=big\n" * 10_000, "There are more"),
    "lines": ("job", "[a]\n" + "bs=4k\n" * 100_000, "20,000 lines"),
    "line": ("job", "[a]\n" + "a" * 900_000 + "\n", "over 1000 characters"),
    "numjobs": ("job", "[a]\nnumjobs=1g\n", "at most 4096"),
    "all-jobs": ("job", "[global]\nnumjobs=4000\n[a]\n[b]\n", "over 4096 jobs"),
    "iodepth": ("job", "[a]\niodepth=1g\n", "at most 65536"),
    "loops": ("job", "[a]\nloops=1t\n", "at most 1000000"),
    "buffers": ("job", "[a]\nioengine=libaio\nbs=256m\niodepth=1024\n", "GiB of buffers"),
    "runtime": ("job", "[a]\nruntime=9999d\n", "30 days"),
    "stages": ("job", "[global]\nruntime=20d\nstonewall\n[a]\n[b]\n", "over 30 days"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit(tmp_path, name):
    kind, text, cause = PAST[name]
    with capped(), pytest.raises(Refused, match=cause):
        read(kind, tmp_path, text)


@pytest.mark.parametrize(
    "setting",
    [
        *("consistency.duration=31d", "consistency.min_drive_writes=1e9", "stalls.idle_gaps=1e9s"),
        *("pts.precondition=1e9", "pts.saturation_writes=1e9", "pts.idle_cycles=99999999"),
        *("powerloss.cuts=99999999", "powerloss.span=1TB", "endurance.rounds=99999999"),
        *("endurance.amount=1e30GB", "endurance.rated_tbw=1e30GB", "endurance.assumed_drive_writes=1e30"),
        pytest.param("a." * 5000 + "a=1", id="nested"),
    ],
)
def test_a_policy_that_would_never_end(setting):
    with capped(), pytest.raises(Refused, match=r"less than or equal|longer than|more than|too deeply"):
        load(None, [setting])


def test_a_pattern_of_many_stars():
    with capped():
        assert not matches("*a" * 40 + "b", "a" * 200)
    assert matches("a[?]*", "a[?]\nb")
    assert not matches("a[?]", "a?")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 10**400}, "no value of a run"),
        ({"bench": {"a": float("inf")}}, "no value of a run"),
        ({"bench": json.loads('{"a":' * 100 + "1" + "}" * 100)}, "nested past"),
        ({"drives": []}, "no such drive"),
    ],
    ids=["digits", "infinity", "nesting", "strays"],
)
def test_a_record_past_a_limit(tmp_path, change, cause):
    record = stored(tmp_path, [result(tmp_path, "a::b", {})]).record
    (tmp_path / "result.json").write_text(json.dumps(record.model_dump(mode="json") | change))
    with capped(), pytest.raises(Refused, match=cause):
        open_run(tmp_path)


def test_a_run_folder_past_its_limits(tmp_path):
    test = result(tmp_path, "a::b", {"writes": trace([1000] * 9, [Stall(1, 1e10, "both", "host")])})
    stored(tmp_path, [test])
    sparse(tmp_path / manifest.MANIFEST, 2**33)
    sparse(tmp_path / test.evidence / "commands.jsonl", 2**22)
    with capped():
        run = open_run(tmp_path)
        assert details.command_log(run, test).total == 64
        assert run.evidence(test, "a\0") is None
        with pytest.raises(Refused, match="damaged"):
            run.trace(test, test.workloads[0])
        with pytest.raises(Refused, match="damaged"):
            manifest.read(tmp_path)
        with pytest.raises(Refused, match="larger than 512 MiB"):
            open_run(sparse(tmp_path / "result.json", 2**33))
