"""The real fio on a loop device: each kind of load sends what it states."""

import json
import zlib
from dataclasses import replace
from pathlib import Path

import pytest

from ci.bench._loop import loop_device
from ssdgate import Jesd219, RandomRead, RandomWrite, Region, Replay, SequentialWrite, Together
from ssdgate.errors import Refused
from ssdgate.workload.load import HostSetup

WHOLE = Region(0, 2**16, 512)
IOLOG = """fio version 2 iolog
/dev/sda add
/dev/sda open
/dev/sda write 8192 16384
/dev/sda sync 0 0
/dev/sda wait 5000000 0
/dev/sda read 1048576 4096
/dev/sda trim 12288 4096
/dev/sda write 65536 512
/dev/sda close
"""
BLKPARSE = """\
  8,0    3        1     0.000000000   697  Q  WS 16 + 32 [kworker/3:1]
  8,0    3        2     0.000001000   697  D  WS 16 + 32 [kworker/3:1]
  8,0    3        3     0.000002000   697  Q FWS [jbd2/sda1-8]
  8,0    3        4     0.000003000   697  Q  RA 2048 + 8 [my app]
  8,0    3        0     0.000003500     0  m   N cfq697 insert_request
  8,0    3        5     0.000004000   697  Q   D 24 + 8 [fstrim]
  8,0    3        6     0.000005000   697  Q   W 128 + 1 [app]
  8,0    3        7     0.000006000     0  C   W 128 + 1 [0]
CPU3 (8,0):
 Reads Queued:           1,        4KiB  Writes Queued:           2,       16KiB
"""
VERSION_3 = "fio version 3 iolog\n" + "".join(f"7 {line}\n" for line in IOLOG.splitlines()[1:])


@pytest.fixture
def loop():
    with loop_device() as device:
        yield device


def run(loop, work, **changes):
    with loop.running(replace(work.resolve(WHOLE, 1, open_ended=False), **changes)) as (running, _):
        assert running.wait(120)
        return running.finish()


def contents(loop):
    with open(loop.path, "rb") as device:
        return device.read(WHOLE.size)


@pytest.mark.parametrize("engine", ["libaio", "io_uring"])
def test_long_writes_without_a_refill_leave_no_block_that_compresses_or_repeats(loop, engine):
    run(loop, SequentialWrite("128 KiB", amount="300 %"), checksums=False, host=HostSetup(engine))
    data = contents(loop)
    units = [data[at : at + 4096] for at in range(0, len(data), 4096)]
    assert min(len(zlib.compress(unit)) for unit in units) > 0.98 * 4096 and len(set(units)) == len(units)


def test_jobs_share_the_depth_and_the_amount(loop):
    load = replace(RandomWrite().resolve(WHOLE, 1, open_ended=False), host=HostSetup(jobs=4, cpus=(0,)))
    with loop.running(load) as (running, folder):
        assert running.wait(120) and running.finish().writes.count == WHOLE.size // 4096
        job = (folder / "job.fio").read_text()
        assert len(json.loads((folder / "fio.json").read_text())["jobs"]) == 1
    assert job.count("iodepth=8\n") == job.count("cpus_allowed=0\n") == 4


def test_each_of_two_loads_and_the_flushes_have_their_results(loop):
    reader = RandomRead(queue_depth=1, duration=1, rate_iops=500)
    trace = run(loop, Together(reader, RandomWrite("16 KiB", flush_every=8)))
    assert 0 < trace.reads.count <= 502 and trace.reads.count * 4096 == trace.read_bytes
    assert trace.flushes.count == pytest.approx(trace.writes.count / 8, rel=0.1, abs=4)
    assert 0 < trace.flushes.mean_latency <= trace.flushes.max_latency
    assert trace.reads.percentile(50) > 0 and trace.reads.percentile(99.9) is None


def test_jesd219_has_its_mean_size(loop):
    trace = run(loop, Jesd219(amount="200 MB"))
    assert trace.written_bytes / trace.writes.count == pytest.approx(7800, rel=0.05)


@pytest.mark.parametrize("text", [IOLOG, VERSION_3, BLKPARSE, "\ufeff" + IOLOG.replace("\n", " \r\n")])
def test_a_replay_sends_what_it_lists(loop, tmp_path, text):
    (tmp_path / "trace").write_text(text)
    trace, data = run(loop, Replay(tmp_path / "trace", queue_depth=1)), contents(loop)
    assert [lba for lba in WHOLE.lbas if any(data[lba * 512 : lba * 512 + 16])] == [
        *range(16, 24),
        *range(32, 48),
        128,
    ]
    assert (trace.reads.count, trace.writes.count, trace.flushes.count) == (1, 2, 1)


@pytest.mark.parametrize("count", [10, 500])
def test_a_replay_at_depth_sends_its_last_commands_too(loop, tmp_path, count):
    lines = (f"f write {n * 4096} 4096\n" for n in range(count))
    (tmp_path / "trace").write_text("fio version 2 iolog\n" + "".join(lines))
    trace, data = run(loop, Replay(tmp_path / "trace")), contents(loop)
    assert trace.written_bytes == count * 4096 and all(any(data[n * 4096 :][:16]) for n in range(count))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (IOLOG.replace("65536", "99999744000"), "line 9 reaches past"),
        (IOLOG.replace("65536", "65537"), "whole blocks"),
        (IOLOG.replace("sda read", "sdb read"), "second file"),
        (IOLOG.replace("write 65536 512", "write 65536"), "line 9 is not"),
        (IOLOG.replace("65536 512", "0 33554432"), "Split it"),
        (BLKPARSE.replace("1 [app]", ""), "cut short"),
        ("[job]\nrw=read", "no read and no write"),
    ],
)
def test_a_wrong_trace_is_refused(tmp_path, text, words):
    (tmp_path / "trace").write_text(text)
    with pytest.raises(Refused, match=words):
        Replay(tmp_path / "trace").resolve(WHOLE, 1, open_ended=False)


def test_a_trace_that_only_trims_among_reads_needs_permission_and_can_wrap(tmp_path):
    Path(path := tmp_path / "trace").write_text(
        f"fio version 2 iolog\nf read 0 512\nf trim {WHOLE.size + 512} 512"
    )
    load = Replay(path, wrap=True).resolve(WHOLE, 1, open_ended=False)
    assert load.direction == "both" and load.iolog[48 + 16] == 1


@pytest.mark.parametrize(
    "work", [Together(RandomWrite(duration=1), RandomRead()), Together(RandomRead(), RandomWrite())]
)
def test_a_wrong_pair_is_refused(work):
    with pytest.raises(Refused, match="Together"):
        work.resolve(WHOLE, 1, open_ended=False)
