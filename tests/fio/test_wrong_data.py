"""The real fio on a loop device: its headers can be checked, and wrong data names its LBAs."""

import os
import zlib
from dataclasses import replace

import pytest

from ci.bench._loop import loop_device
from ssdgate import FioJob, RandomMix, RandomWrite, Region, SequentialMix, SequentialWrite
from ssdgate.analysis.mismatch import WrongData
from ssdgate.drive.read_back import _CheckedRead
from ssdgate.errors import BenchError
from ssdgate.fio import wrong_data
from ssdgate.fio.buffers import Buffers
from ssdgate.workload.kinds import Fill

WHOLE = Region(0, 2**15, 512)
READ_BACK = _CheckedRead(2**17, WHOLE)


@pytest.fixture
def loop():
    with loop_device() as device:
        yield device


def run(loop, work):
    with loop.running(work.resolve(WHOLE, 1, open_ended=False)) as (running, _):
        assert running.wait(120)


def spoil(loop, lba, data):
    with open(loop.path, "r+b", buffering=0) as device:
        os.pwrite(device.fileno(), data, lba * 512)
        os.fsync(device.fileno())


def test_every_kind_of_write_leaves_blocks_that_one_pass_checks(loop):
    run(loop, Fill("128 KiB"))
    run(loop, RandomWrite(jobs=2, amount="50 %"))
    run(loop, RandomMix("16 KiB", duration="0.3 s"))
    run(loop, READ_BACK)
    run(loop, SequentialWrite("16 KiB", jobs=2))
    run(loop, RandomWrite(jobs=2, amount="50 %"))
    with open(loop.path, "rb") as device:
        data = device.read(WHOLE.size)
    units = [data[at : at + 4096] for at in range(0, len(data), 4096)]
    assert min(len(zlib.compress(unit)) for unit in units) > 0.98 * 4096 and len(set(units)) == len(units)

    spoil(loop, 1003, b"x" * 512)
    spoil(loop, 2048, bytes(4096))
    spoil(loop, 4096, data[:4096])
    with pytest.raises(WrongData, match="LBAs 1003, 2048-2055, 4096-4103") as raised:
        run(loop, READ_BACK)
    corrupt, zeroed, *_, misplaced = raised.value.mismatches
    assert (corrupt.found, corrupt.expected) == (b"x" * 512, data[1003 * 512 :][:512])
    assert (zeroed.kind, misplaced.detail) == ("zeroed", "holds the data of LBA 7")


def test_what_fio_only_guesses_is_not_given_as_expected(loop):
    run(loop, Fill("128 KiB"))
    run(loop, SequentialMix("4 KiB", writes="99 %", amount="300 %"))  # with fio's own data
    spoil(loop, 1003, b"x" * 512)
    with pytest.raises(WrongData, match="LBAs 1000-1007") as raised:
        run(loop, READ_BACK)
    assert {each.expected for each in raised.value.mismatches} == {b""}
    with pytest.raises(WrongData, match=r"LBA 1003\."):
        run(loop, _CheckedRead(4096, WHOLE))


def test_a_fio_that_spoils_its_buffers_is_the_fault_of_the_bench(loop, monkeypatch):
    options = Buffers.options
    monkeypatch.setattr(
        Buffers, "options", lambda it: [each | {"exec_prerun": "true"} for each in options(it)]
    )
    with pytest.raises(BenchError, match="compressible"):
        run(loop, Fill("128 KiB"))


def test_a_drive_that_is_wrong_all_over_stops_fio(loop):
    whole = replace(WHOLE, blocks=2**19)
    with loop.running(_CheckedRead(4096, whole).resolve(whole, 1, open_ended=False)) as (running, folder):
        with pytest.raises(WrongData, match="at LBAs 0-"):
            running.wait(120)
        assert len(list(folder.iterdir())) < 10


FALSE_ALARMS = [
    "rw=randrw\nbssplit=4k/50:32k/50\niodepth=16\nloops=2",
    "rw=read",
]


@pytest.mark.parametrize("options", FALSE_ALARMS)
def test_a_failure_of_fios_own_logic_is_not_the_drives(loop, tmp_path, options):
    (tmp_path / "job.fio").write_text(f"[it]\nioengine=libaio\nsize=16m\nverify=crc32c\n{options}\n")
    with pytest.raises(BenchError, match="it can do so on a sound drive"):
        run(loop, FioJob(tmp_path / "job.fio"))


@pytest.mark.parametrize(
    "jobs",
    [
        "[w]\nrw=randwrite",
        "[w]\nrw=write\ndo_verify=0\n[r]\nstonewall\nrw=read",
        "[w]\nrw=write\nnumjobs=2\noffset_increment=1m",
    ],
)
def test_a_sound_verification_can_blame_the_drive(tmp_path, jobs):
    (tmp_path / "job.fio").write_text(f"[global]\nsize=1m\nverify=crc32c\n{jobs}\n")
    assert FioJob(tmp_path / "job.fio").resolve(WHOLE, 1, open_ended=False).plan.verify_doubt == ""


@pytest.mark.parametrize("jobs", ["numjobs=4", "norandommap\niodepth=8\nioengine=libaio"])
def test_writes_that_race_make_a_verification_doubtful(tmp_path, jobs):
    (tmp_path / "job.fio").write_text(f"[it]\nsize=1m\nverify=crc32c\nrw=randwrite\n{jobs}\n")
    assert FioJob(tmp_path / "job.fio").resolve(WHOLE, 1, open_ended=False).plan.verify_doubt


def test_one_wrong_block_among_fios_own_complaints_is_the_drives(tmp_path):
    messages = (
        "verify: bad header rand_seed 1, wanted 2 at file /dev/x offset 0, length 4096\n"
        "crc32c: verify failed at file /dev/x offset 8192, length 4096\n"
    )
    assert wrong_data.own_logic_failed(messages) is None
    assert [each.lba for each in wrong_data.mismatches(messages, tmp_path, 4096)] == [2]


def run_job(loop, folder, text):
    (folder / "job.fio").write_text("[it]\n" + text.replace(" ", "\n") + "\n")
    with loop.running(FioJob(folder / "job.fio").resolve(WHOLE, 1, open_ended=False)) as (running, _):
        assert running.wait(120)
        return running.snapshot()


@pytest.mark.parametrize("mode", ["randwrite", "randrw"])
def test_a_verification_that_fio_skips_is_not_passed(loop, tmp_path, mode):
    job = f"rw={mode} verify=crc32c time_based runtime=500ms rate_iops=1000"
    with pytest.raises(BenchError, match="ended before it had verified"):
        run_job(loop, tmp_path, job)
    assert run_job(loop, tmp_path, f"{job} verify_backlog=4").read_bytes


def test_a_job_that_only_trims_is_measured_and_writes_nothing(loop, tmp_path):
    trace = run_job(loop, tmp_path, "rw=write size=1m [t] stonewall rw=randtrim bs=64k")
    assert trace.written_bytes == 2**20


def test_jobs_that_fio_ends_on_purpose_have_not_ended_early(loop, tmp_path):
    assert run_job(loop, tmp_path, "rw=read:-8k size=1m exitall [w] rw=randwrite time_based").read_bytes
