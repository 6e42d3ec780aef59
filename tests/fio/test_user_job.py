"""Users' fio job files: what is refused, what fio gets, and the test that a file becomes."""

import re
import shlex

import pytest

from ssdgate import FioJob, Region, Stall, Trace
from ssdgate.errors import Forbidden, Refused
from ssdgate.fio.job import MEASURING_OPTIONS, job_file
from ssdgate.fio.job_files.planned import ran_to_plan, without_planned_idle
from tests.support import Rig

WHOLE = Region(0, 2**21, 512)
WRITER = "[w]\nrw=randwrite\ntime_based\nruntime=3\n"


@pytest.fixture
def job(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "bug.fio").write_bytes(f"{text}\n".encode(encoding))
        return FioJob(tmp_path / "bug.fio")

    return read


@pytest.fixture
def load(job):
    return lambda *given: job(*given).resolve(WHOLE, 7, open_ended=False)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("filename=one:other", "several targets"),
        ("directory=${ONE}:other", "several targets"),
        ("opendir=elsewhere", "--drive"),
        ("BS=4k", "Did you mean 'bs'"),
        ("filen=elsewhere", "known to be harmless"),
        ("exec_prerun=true", "runs a program"),
        ("trigger=true", "runs a program"),
        ("mem=mmap:elsewhere", "malloc"),
        ("verify_state_load", "another file"),
        ("max_latency=5", "stalls.max_latency"),
        ("zonemode=zbd", "zoned drives"),
        ("wait_for=nobody", "earlier job"),
        ("verify=pattern", "verify_pattern"),
        ("random_distribution=zipf:1", "theta"),
        ("random_distribution=zoned:60/10:30/90", "not to 90"),
        ("random_distribution=zoned_abs:100/2g", "do not fit"),
        ("bssplit=4k/60:8k/60", "not to 120"),
        ("rw=write:1000", "multiple of 512"),
        ("rw=randread:-1", "above 0"),
        ("read_iolog=x", "another file"),
        ("include other.fio", "no file"),
        ("cgroup=x", "host's settings"),
        ("ioengine=external:x.so", "libaio"),
        ("ioengine=null", "libaio"),
        ("size=${SIZE}", "--job-var SIZE="),
        ("size=$SIZE", "expansion"),
        ("size=`true`", "expansion"),
        ("size=(1+1)", "whole number"),
        ("bs=4k\vfilename=x", "whole number"),
        ("buffer_pattern='file'", "0xdeadbeef"),
        ("direct=0", "page cache"),
        ("buffered", "page cache"),
        ("continue_on_error=all", "hide"),
        ("iodepth=0", "above 0"),
        ("bs=1000", "multiple of 512"),
        ("size=2g", "fit in the drive"),
    ],
)
def test_refusals_name_the_file_the_line_and_the_cause(load, line, cause):
    with pytest.raises(Refused, match=rf"bug\.fio, line 5: .*{cause}"):
        load(WRITER + line)


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no job"), ("bs=4k\n[w]", "no section"), ("[w]\ntime_based", "no end")]
)
def test_incomplete_files(job, text, cause):
    with pytest.raises(Refused, match=cause):
        job(text)


def test_all_problems_are_listed_at_once(job):
    with pytest.raises(Refused) as raised:
        job("[global]\nopendir=x\ntime_based\n[a]\nrate_iops=1,000\n[b]\ndirect=0\nruntim")
    told = [re.findall(r"bug\.fio, line (\d+):", line) for line in str(raised.value).splitlines()]
    assert told == [["2"], ["3"], ["5"], ["7"], ["8"]]


def test_all_that_does_not_fit_the_drive_is_listed_at_once(load):
    with pytest.raises(Refused, match=r"line 2: .*4KiB is 4000.*\n.*line 4: .*fit in"):
        load("[a]\nbs=4KiB\n[b]\nsize=2g")


def test_a_refused_runtime_is_not_also_missed(job):
    with pytest.raises(Refused, match=r"fio, line 3: .*500ms, 30s or 5m\.$"):
        job("[w]\ntime_based\nruntime=0.5 s")


def test_fio_gets_only_parsed_values_and_ours_win(load):
    text = "[global]\nblocksize = 8K ; note\nlog_avg_msec=5\nramp_time=2\n[a note]\ntimeout=1m\nsize=50%\n"
    written = job_file(load(text)).splitlines()
    assert {"[job1]", "bs=8192", "runtime=62000000us", f"size={2**29}"} <= set(written)
    assert written[-len(MEASURING_OPTIONS) :] == [f"{k}={v}" for k, v in MEASURING_OPTIONS.items()]
    assert not [line for line in written if "note" in line or "ramp" in line or line == "log_avg_msec=5"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows(load, encoding):
    assert load(WRITER.replace("\n", "\r\n"), encoding) == load(WRITER)


@pytest.mark.parametrize(
    "text", [WRITER, "[t]\nrw=trimwrite", "[m]\nrw=rw\nrwmixread=100", f"[r]\nnumjobs=999\n{WRITER}"]
)
def test_a_job_that_may_write_needs_permission(job, tmp_path, text):
    rig = Rig(tmp_path, erase=())
    with pytest.raises(Forbidden):
        rig.drive.run(job(text))
    assert not rig.backend.received


def test_a_reader_needs_none(job, tmp_path):
    assert Rig(tmp_path, erase=()).drive.run(job("[r]\nsize=1m")).read_bytes == 2**20


def test_any_job_that_ends_early_is_caught(load):
    plan = load(f"{WRITER}[r]\nsize=1m").plan
    assert ran_to_plan([(3, 1), (0.1, 2**20)], plan)
    assert not ran_to_plan([(2, 2**30), (0.1, 2**20)], plan)
    assert not ran_to_plan([(3, 1), (3, 2**19)], plan)


def test_a_planned_pause_excuses_one_host_gap_and_no_stall(load):
    plan = load(f"{WRITER}[r]\nstonewall\nstartdelay=5").plan
    kept = [Stall(0.5, 0.7, "both", "host"), Stall(6, 3, "both", "drive")]
    trace = Trace(9, [1] * 9, [1] * 9, [kept[0], Stall(3, 2, "both", "host"), kept[1]])
    trace = without_planned_idle(trace, plan)
    assert (trace.stalls, trace.idle_seconds) == (kept, {3, 4})


@pytest.mark.parametrize(
    ("line", "idle_s"), [("thinktime=250000", 0.25), ("rate=8k", 0.5), ("rate_iops=4", 0.25)]
)
def test_planned_idle(load, line, idle_s):
    assert load(WRITER + line).plan.idle_s == idle_s


def test_a_file_is_a_test_that_its_id_repeats(project):
    project.write("bug.fio", WRITER)
    run = project.gate("bug.fio", "--set=stalls.max_latency=1us", through="pytest")
    run.assert_verdict("fail")
    test = run.test("test_job")
    held = {check["name"] for check in test["checks"]}
    assert held >= {"stalls.max_stall", "stalls.max_recurring_stall", "stalls.max_latency"}
    project.gate(shlex.split(test["repeat"])[2], out="again").assert_verdict("pass")


def test_a_bad_file_is_refused_before_any_test(project):
    project.write("good.fio", WRITER)
    project.write("bug.fio", f"{WRITER}opendir=elsewhere\nbs=big\n")
    run = project.gate("good.fio", "bug.fio::test_job")
    run.assert_refused("ssdgate: bug.fio, line 5", "Remove the line.\nbug.fio, line 6")
    assert not (run.folder / "result.json").exists()
