"""fio's options: each has an answer, and what ssdgate accepts, fio accepts."""

import re
import subprocess
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ssdgate import FioJob, Region
from ssdgate.errors import Refused
from ssdgate.fio.job_files import options
from ssdgate.fio.job_files.host import require_runnable

WHOLE = Region(0, 2**21, 512)
VALID = """rw=read:-8k rw=write:4k rw=randread:8 rw=trim rw=randtrim rw=randtrimwrite readwrite=rw:0x1000
    random_distribution=zipf random_distribution=zipf:1.2:0.25 random_distribution=pareto:.9
    random_distribution=normal random_distribution=normal:20 random_distribution=zoned:60/10:40/
    random_distribution=zoned:50/5:50/95 random_distribution=zoned_abs=60/20m:40/100m
    cpumask=0x1 cpus_allowed=0+cpus_allowed_policy=split numa_cpu_nodes=0 numa_mem_policy=bind:0
    numa_mem_policy=interleave:all nice=-5 prio=7+prioclass=2 flow=1+flow_id=3+flow_sleep=10
    ioengine=aio+cmdprio_percentage=20+cmdprio_class=1+cmdprio=0+userspace_reap+nowait
    ioengine=libaio+cmdprio_bssplit=64k/25/1/1:64k/75/3/2:1024k/0,1024k/0
    ioengine=io_uring+hipri+sqthread_poll+sqthread_poll_cpu=0+fixedbufs+registerfiles+force_async=2
    ioengine=pvsync2+hipri+hipri_percentage=50 ioengine=psync+fixedbufs+hipri io_submit_mode=offload
    iomem=mmap+iomem_align=4k hugepage-size=2m lockmem=1m zonesize=1m+zoneskip=4m write_barrier=8 sync
    sync_file_range=wait_before,write:8 fadvise_hint=random write_hint=short dedupe_mode=working_set
    ss=iops_slope:0.1%+ss_dur=30+ss_ramp=10s ss=bw:1m+ss_dur=5 io_size=200% filesize=1m-4m+nrfiles=2
    verify_pattern=0xdead"abc"-12%o verify=crc32c+verify_interval=512+verify_offset=64 bssplit=4k/50:8k/:
    rw=write+verify=md5+verify_only continue_on_error=none buffered=0 bs=$pagesize exitall"""


def resolved(folder, text):
    (folder / "job.fio").write_text(text)
    return FioJob(folder / "job.fio").resolve(WHOLE, 1, open_ended=False)


def complaints(folder, job):
    (folder / "ours.fio").write_text(job)
    (folder / "target").touch()
    line = ["fio", "--parse-only", "--filename=target", "ours.fio"]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr if done.returncode else ""


def test_every_option_of_fio_is_passed_on_dropped_or_refused_for_a_reason():
    listed = subprocess.run(["fio", "--cmdhelp=all"], capture_output=True, text=True, check=False).stdout
    names = re.findall(r"(?m)^\s*([\w-]+)\s*:", listed)
    assert len(names) > 200 and [name for name in names if not options.is_known(name)] == []


def test_valid_forms_pass_and_fio_takes_them(tmp_path):
    text = "".join("[job]\n" + each.replace("+", "\n") + "\n" for each in VALID.split())
    assert complaints(tmp_path, resolved(tmp_path, text).fio_job) == ""


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("bs=4KiB\nsize=512M\nruntime=1m\nkb_base=1000", "bs=4096 size=512000000 runtime=60000000us"),
        ("filesize=8m\nnrfiles=2", f"size={2**24}"),
        ("rw=randwrite\nverify=md5\nverify_only", "rw=randread"),
        ("[b]\nwait_for=a", "wait_for=job1"),
        ("verify=md5\nnumjobs=3\noffset_increment=33%", "offset_increment=354332672"),
        ("offset=7%\noffset_align=512", "offset=75161600"),
        ("offset=7%\noffset_align=1m", "offset=74448896"),
        ("verify_offset=4k", "verify_offset=4096"),
    ],
)
def test_what_fio_gets(tmp_path, text, written):
    assert set(written.split()) <= set(resolved(tmp_path, f"[a]\n{text}\n").fio_job.split())


def test_no_name_of_a_file_reaches_fio(tmp_path):
    names = [name for name in options.DROPPED if name != "write_lat_log"]
    load = resolved(tmp_path, "[THEIRS]\nwrite_lat_log\n" + "".join(f"{name}=THEIRS\n" for name in names))
    assert "THEIRS" not in load.fio_job and "unlink" not in load.fio_job
    assert all(name in " ".join(load.plan.notes) for name in ("filename", "directory", "log_avg_msec"))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("cpus_allowed=9999", "cpus_allowed=9999"),
        ("ioengine=io_uring\nsqthread_poll\nsqthread_poll_cpu=9999", "cannot run"),
        ("ioengine=io_uring\nhipri", "does not poll"),
    ],
)
def test_what_the_host_cannot_honour_is_refused_beforehand(tmp_path, lines, cause):
    (tmp_path / "io_poll").write_text("0\n")
    with pytest.raises(Refused, match=cause):
        require_runnable(resolved(tmp_path, f"[a]\n{lines}\n"), [tmp_path])


def test_what_the_host_can_honour_is_not(tmp_path):
    assert require_runnable(resolved(tmp_path, "[a]\nrw=write\nnice=1\nioengine=libaio\n"), []) is None


# fio 3.33 lacks the first, and the rest depend on the host.
_UNTRIED = r"thinkcycles|priohint|cmdprio_hint|verify_(pattern_interval|write|header)|.*_interval|cpu|numa"
VALUES = st.sampled_from([each.partition("=")[2] for each in re.split(r"[+\s]+", VALID)]) | st.from_regex(
    r"-?[0-9]{1,3}[kmg%]?([,:/-][0-9]{0,2}k?){0,3}", fullmatch=True
)
NAMES = st.sampled_from([name for name in options.NAMES if not re.match(_UNTRIED, name)])


@pytest.mark.parametrize("examples", [150, pytest.param(5000, marks=pytest.mark.sweep)])
def test_fio_takes_whatever_is_accepted(tmp_path, examples):
    accepted = set()

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(NAMES, VALUES, st.sampled_from(["psync", "libaio", "io_uring"]))
    def read(name, value, engine):
        with suppress(Refused):
            accepted.add(resolved(tmp_path, f"[a]\nrw=randrw\nioengine={engine}\n{name}={value}\n").fio_job)

    read()
    jobs = sorted(accepted)
    assert len(jobs) > examples / 20
    for at in range(0, len(jobs), 200):
        assert complaints(tmp_path, "".join(jobs[at : at + 200])) == ""
