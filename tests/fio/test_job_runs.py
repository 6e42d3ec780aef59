"""Job files from the command line to the record, on the simulator."""

import json
import shlex
from pathlib import Path

import pytest

from ssdgate import FioJob, Region
from ssdgate.analysis.mismatch import WrongData
from ssdgate.errors import BenchError
from ssdgate.fio.job_files import estimate
from ssdgate.policy.cost import AssumedDrive
from ssdgate.policy.load import load
from tests.suites.running import image_bytes
from tests.support import Rig

JOBS = Path(__file__).with_name("jobs")
DRIVE = "sim:steady,capacity=2GB"
FAULTY = f"{DRIVE},fault=corrupt-at-depth"
DEEP = "[global]\nioengine=libaio\niodepth=8\nsize=8m\nverify=crc32c\n"


def gate(project, case, *words, **how):
    project.write(case, (JOBS / case).read_text())
    return project.gate(case, *words, **{"drive": DRIVE, **how})


@pytest.fixture
def job(tmp_path):
    def read(text):
        (tmp_path / "job.fio").write_text(text + "\n")
        return FioJob(tmp_path / "job.fio")

    return read


def test_dropped_options_are_noted_in_the_output_and_the_record(project):
    run = gate(project, "filename-and-logs.fio")
    run.assert_verdict("pass")
    target, logs = run.test("test_job")["notes"]
    assert "dropped filename" in target and "write_bw_log, write_lat_log" in logs
    assert run.stdout.count(target) == run.stdout.count(logs) == 1


def test_any_name_works_and_so_does_its_id(project):
    names = ["job.ini", "job.txt", "my job", "./health"]
    for name in names:
        project.write(name, (JOBS / "other-extension.ini").read_text().replace("=5", "=${TIME}"))
    run = project.gate(*names, "--job-var", "TIME=1", through="pytest")
    run.assert_verdict("pass")
    assert [test["id"] for test in run.record["tests"]] == [f"{name}::test_job" for name in names]
    again = project.ssdgate(*shlex.split(run.record["tests"][-1]["repeat"])[1:])
    assert again.code == 0 and "./health::test_job" in again.stdout


@pytest.mark.parametrize("drives", [1, pytest.param(2, marks=pytest.mark.sweep)])
def test_variables_reach_each_drive_and_survive_a_resume(project, drives):
    project.write("job", "[a]\nsize=${SIZE}\n")
    run = project.gate("job", "--job-var=SIZE=1m", *[f"--drive={DRIVE},seed=2"][: drives - 1])
    assert [test["workloads"][0]["read_bytes"] for test in run.record["tests"]] == [2**20] * drives
    project.ssdgate("run", "--resume=out", "--job-var=SIZE=2m").assert_refused("began with --job-var=SIZE=1m")
    assert project.ssdgate("run", "--resume=out").code == 0


@pytest.mark.sweep
def test_a_job_with_variables_can_be_bisected(project):
    project.write("job.ini", f"{DEEP}[a]\nrw=${{RW}}\n")
    for name, keys in (("good", {}), ("bad", {"fault": "corrupt-at-depth"})):
        (project.folder / name).write_bytes(image_bytes("steady", name, 4096, **keys))
    words = ("job.ini", "--job-var=RW=write", f"--drive={DRIVE}", "--images", "good", "bad")
    run = project.ssdgate("bisect", *words)
    assert "wrong data" in run.stdout and "first bad" in run.stdout.lower(), run.stdout + run.stderr


@pytest.mark.parametrize("fault", ["lost-write", "corrupt-write"])
def test_a_later_job_finds_what_a_write_fault_left(project, fault):
    project.write("job.fio", f"{DEEP}[a]\nrw=write\ndo_verify=0\n[b]\nstonewall\nrw=read\n")
    run = project.gate("job.fio", drive=f"{DRIVE},fault={fault}")
    assert run.code == 1 and "wrong data" in run.stdout, run.stdout


def test_a_test_that_runs_a_job_shows_its_notes(project):
    project.write("job.fio", "[a]\nsize=${SIZE}\nfilename=other\n")
    project.write(
        "test_own.py",
        "from ssdgate import *\ndef test_own(drive):\n    drive.run(FioJob('job.fio', {'SIZE': '1m'}))\n",
    )
    assert "Note: job.fio: dropped filename" in project.gate("test_own.py").stdout


@pytest.mark.parametrize("words", [(), ("--dry-run",)])
def test_a_job_that_cannot_fit_is_refused_before_the_run(project, words):
    run = gate(project, "too-large-and-dry-run.fio", *words)
    run.assert_refused("line 6", "32.2 GB", "does not fit")
    assert not (run.folder / "result.json").exists()


def test_a_dry_run_gives_bytes_and_time(project):
    run = gate(project, "too-large-and-dry-run.fio", "--dry-run", drive="sim:steady,capacity=64GB")
    assert "32.2 GB 0:00:32 in all" in " ".join(run.stdout.split())


@pytest.mark.parametrize(
    ("text", "written", "read", "seconds"),
    [
        ("rw=write\nsize=1000MiB\nloops=2\nverify=md5", 2e9, 2e9, 4),
        ("rw=randrw\nrate_iops=500\nnumjobs=2\ntime_based\nruntime=8\nramp_time=2", 4096e4, 4096e4, 10),
        ("rw=write\nruntime=1\n[b]\nstonewall\nstartdelay=5\nsize=1000MiB", 1e9, 1e9, 7),
        ("rw=write\ntime_based\nexitall\n[b]\nsize=1000MiB", 1e9, 1e9, 2),
        ("rw=trim\ntime_based\nruntime=3", 0, 0, 3),
    ],
)
def test_the_estimate(job, text, written, read, seconds):
    text = text.replace("1000MiB", "1000MiB\nbs=512")
    drive = AssumedDrive(load(), 2**33, "nvme")
    cost, read_bytes = estimate.cost(job(f"[a]\n{text}").file.jobs, Region(0, 2**24, 512), drive)
    assert (cost.written_bytes, read_bytes, cost.seconds) == pytest.approx((written, read, seconds))


def test_valid_values_run_and_the_simulator_says_what_it_left_out(project):
    run = gate(project, "valid-values-refused.fio")
    run.assert_verdict("pass")
    note = run.test("test_job")["notes"][-1]
    assert all(it in note for it in ("side by side", "random_distribution", "cpumask")) and note in run.stdout


def test_a_false_alarm_of_fio_is_announced():
    plan = FioJob(JOBS / "verify-false-alarm.fio").resolve(Region(0, 2**21, 512), 1, open_ended=False).plan
    assert "can reject its own headers" in plan.notes[0]


def test_the_simulator_verifies(project):
    run = gate(project, "verify-not-simulated.fio", drive=FAULTY)
    run.assert_verdict("fail")
    assert "wrong data" in run.test("test_job")["reason"]


@pytest.mark.parametrize(
    "jobs",
    [
        "[a]\nrw=randwrite",
        "[a]\nrw=write\nloops=3\noffset=1m\nnumjobs=2\noffset_increment=32m",
        "[a]\nrw=randrw\nbssplit=4k/50:32k/50",
        "[a]\nrw=write\nsize=100%\ntime_based\nruntime=1\nverify_backlog=64",
        "[a]\nrw=write\ndo_verify=0\n[b]\nrw=write\noffset=1g\nverify=0\n[c]\nstonewall\nrw=randread",
        "[a]\nrw=randwrite\ndo_verify=0\n[b]\nwait_for=a\nrw=randwrite\nverify_only",
    ],
)
def test_a_verification_passes_a_sound_drive_and_fails_a_faulty_one(job, tmp_path, jobs):
    assert Rig(tmp_path / "sound", DRIVE).drive.run(job(DEEP + jobs)).read_bytes
    with pytest.raises(WrongData):
        Rig(tmp_path / "faulty", FAULTY).drive.run(job(DEEP + jobs))


@pytest.mark.parametrize(
    ("jobs", "cause"),
    [
        ("[a]\nrw=randwrite\nsize=100%\ntime_based\nruntime=1", "ended before it had verified"),
        ("[a]\nrw=read\ndo_verify=0", "no earlier job"),
        ("[a]\nrw=write\n[t]\nstonewall\nrw=trim\n[b]\nstonewall\nrw=read", "no earlier job"),
    ],
)
def test_a_verification_that_proves_nothing_is_inconclusive(job, tmp_path, jobs, cause):
    with pytest.raises(BenchError, match=cause):
        Rig(tmp_path, DRIVE).drive.run(job(DEEP + jobs))


def test_a_verification_that_is_switched_off_does_not_pass(project):
    project.write("job.fio", f"{DEEP}[a]\nrw=write\ndo_verify=0\n")
    run = project.gate("job.fio")
    run.assert_verdict("inconclusive")
    assert "none of its jobs performs it" in json.dumps(run.record)


def test_stages_have_the_latencies_of_all_their_jobs(job, tmp_path):
    parts = ["[w]\nrw=write\nsize=256m\nbs=64k\n", "[r]\nstonewall\nrw=randread\nsize=64m\n"]
    drive = Rig(tmp_path / "alone", DRIVE).drive
    writes, reads = (drive.run(job(part)) for part in parts)
    both = Rig(tmp_path / "both", DRIVE).drive.run(job("".join(parts)))
    assert (both.writes.count, both.reads.count) == (4096, 16384)
    assert both.mean_latency_s == pytest.approx(
        (writes.mean_latency_s + 4 * reads.mean_latency_s) / 5, rel=0.05
    )
    for own, alone in ((both.writes, writes.writes), (both.reads, reads.reads)):
        assert own.percentile(99) == pytest.approx(alone.percentile(99), rel=0.05)
    assert both.latency_percentiles[99] == max(both.writes.percentile(99), both.reads.percentile(99))


def test_stages_and_trims_are_simulated(job, tmp_path):
    drive = Rig(tmp_path, DRIVE).drive
    text = "[global]\nstonewall\n[w]\nrw=write\nsize=4m\n[t]\nrw=trim\nsize=1m\n[r]\nsize=2m"
    trace = drive.run(job(text))
    assert (trace.written_bytes, trace.read_bytes) == (2**22, 2**21)
    assert not any(drive.read(2047)) and any(drive.read(2048))
