"""Claims and replays through the real kernel."""

import pytest

IOPS = 300
CLAIM = """
[[datasheet.claim]]
name = "{name}"
pattern = "random"
writes = "100 %"
block_size = "4 KiB"
queue_depth = 8
state = "erased"
duration = "8 s"
min_iops = {iops}
"""
REPLAY = """
from ssdgate import Replay

@pytest.mark.drive_state("any")
def test_it(drive):
    drive.write(0, bytes(2**17))
    trace = drive.run(Replay("app.iolog"))
    data = drive.read(0, 256)
    assert [lba for lba in range(256) if any(data[lba * 512 :][:16])] == [*range(16, 48), 128]
    assert (trace.reads.count, trace.writes.count, trace.flushes.count) == (1, 2, 1)
"""


@pytest.mark.timing
def test_a_throttled_drive_meets_a_claim_just_below_and_misses_one_just_above(bench):
    claims = (CLAIM.format(name=name, iops=IOPS * share) for name, share in (("below", 0.9), ("above", 1.1)))
    (bench.guest.shared / "claims.toml").write_text("".join(claims))
    storage = bench.guest.storage("GUESTNVME")
    storage.throttle(IOPS)
    try:
        run = bench.gate(
            "GUESTNVME", "datasheet::test_claim --policy claims.toml", "erase.preparation=trim"
        ).wait()
    finally:
        storage.throttle(None)
    assert [test["outcome"] for test in run.record["tests"]] == ["pass", "fail"], run.output
    assert run.record["tests"][0]["workloads"][0]["load"]["host"]["engine"] == "io_uring"


def test_a_replay_sends_what_it_lists(bench, serial):
    lines = ("add", "open", "write 8192 16384", "sync 0 0", "read 1048576 4096", "write 65536 512", "close")
    (bench.guest.shared / "app.iolog").write_text(
        "fio version 2 iolog\n" + "".join(f"f {it}\n" for it in lines)
    )
    run = bench.gate(serial, bench.write_test(REPLAY)).wait()
    assert run.code == 0, run.output
