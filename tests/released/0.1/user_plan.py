"""A user's tests, with every public fixture, marker and name."""

import os
import signal
from pathlib import Path

import pytest

from ssdgate import (
    BenchError,
    CommandFailed,
    Drive,
    DriveFailure,
    FioJob,
    Firmware,
    Gate,
    Health,
    Identity,
    Idle,
    Job,
    NotRun,
    Policy,
    Power,
    RandomMix,
    RandomRead,
    RandomWrite,
    Region,
    Reply,
    SequentialMix,
    SequentialRead,
    SequentialWrite,
    Stall,
    Stamps,
    Trace,
    Unsupported,
)


def test_identity_and_health(drive: Drive, gate: Gate, policy: Policy) -> None:
    identity, health = drive.identify(), drive.health()
    assert isinstance(identity, Identity) and isinstance(health, Health)
    assert drive.capacity == identity.blocks * drive.block_size
    assert policy["consistency.duration"] == 20
    gate.that("no_media_errors", not health.media_errors, "it has some")
    gate.at_most("custom.boot.max_read", drive.block_layer.time_read(0))
    drive.note(f"{identity.model} runs {identity.firmware}")


def test_a_known_bug(drive: Drive, gate: Gate) -> None:
    drive.flush()
    gate.that("known_bug", False, "the policy waives this")


def test_the_host_may_crash(drive: Drive) -> None:
    assert len(drive.read(0, 2)) == 2 * drive.block_size
    if Path("crash").exists():
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.drive_state("erased")
@pytest.mark.for_each("spare", "consistency.spare")
def test_workloads(drive: Drive, gate: Gate, spare: float) -> None:
    trace: Trace = drive.run(
        SequentialWrite("128 KiB", span=int(drive.capacity * (1 - spare)) // 10),
        Idle("1 s"),
        SequentialRead("128 KiB", queue_depth=4, amount="10 %"),
        SequentialMix("128 KiB", writes="30 %", duration="1 s"),
        RandomMix("4 KiB", jobs=2, duration=1, rate_iops=1000, name="paced"),
    )
    gate.at_most("stalls.max_latency", trace.max_latency)
    reads = drive.run(RandomRead("4k", duration="2 s"))
    gate.at_least("custom.boot.min_reads", reads.min_iops)
    gate.at_least("reads", reads.mean_iops, limit="100 IOPS")


@pytest.mark.drive_state("filled")
def test_a_fio_job(drive: Drive, gate: Gate) -> None:
    gate.at_most("stalls.max_stall", drive.run(FioJob(Path(__file__).with_name("job.fio"))).max_stall)


@pytest.mark.drive_state("steady")
@pytest.mark.requires("trim")
def test_writes_continue_during_trim(drive: Drive, gate: Gate) -> None:
    region: Region = drive.region("50 %", size="10 MB")
    with drive.running(RandomWrite("4 KiB", queue_depth=32, span="50 %")) as job:
        assert isinstance(job, Job)
        drive.sleep("1 s")
        drive.trim(region)
        job.wait("1 s")
    stalls: list[Stall] = [stall for stall in job.trace.stalls if stall.length_s > 1]
    gate.none_of("long_stalls", stalls)
    gate.at_most("stalls.max_trim_stall", job.trace.max_stall)


@pytest.mark.drive_state("any", erases=True)
@pytest.mark.opt_in("sanitize")
def test_stamps(drive: Drive, gate: Gate, stamps: Stamps, power: Power) -> None:
    stamps.write(drive.blocks(8, 4))
    drive.flush()
    gate.at_most("powerloss.max_time_to_ready", power.cycle())
    gate.none_of("after_a_cut", stamps.mismatches())
    drive.erase("sanitize-block")
    gate.none_of("after_an_erase", stamps.survivors())


@pytest.mark.requires("nvme")
def test_raw_commands(drive: Drive) -> None:
    reply: Reply = drive.raw.nvme_admin(0xC6, read=4096, check=False)
    assert (reply.ok, reply.status) == (False, 1), reply.words
    with pytest.raises(CommandFailed) as refusal:
        drive.raw.nvme_admin(0xC6)
    assert isinstance(refusal.value, DriveFailure) and not refusal.value.reply.ok


def test_an_unsupported_feature(drive: Drive, firmware: Firmware) -> None:
    if firmware.candidate or firmware.previous:
        raise NotRun("this plan flashes nothing")
    if drive.now() < 0:
        raise BenchError("the clock runs backwards")
    raise Unsupported("ocp")
