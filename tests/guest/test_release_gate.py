"""Comparison and the firmware plumbing, through the real kernel."""

import re

import pytest

from ssdgate.protocol import firmware

SHORT = (
    *("consistency.duration=6s", "consistency.steady_from=1s", "consistency.spare=90%"),
    *("consistency.min_drive_writes=0", "consistency.min_iops=100"),
)


def measured(bench, iops=None):
    bench.guest.storage("GUESTNVME").throttle(iops)
    try:
        run = bench.gate("GUESTNVME", "consistency", *SHORT).wait()
    finally:
        bench.guest.storage("GUESTNVME").throttle(None)
    assert run.code == 0, run.output
    return str(run.folder)


@pytest.fixture(scope="module")
def baseline(bench):
    return measured(bench)


@pytest.mark.timing
def test_a_throttled_drive_is_a_regression(bench, project, baseline):
    compared = project.ssdgate("compare", "--baseline", baseline, measured(bench, iops=400))
    assert compared.code == 1, compared.stdout + compared.stderr


@pytest.mark.sweep
def test_an_unchanged_drive_is_no_regression(bench, project, baseline):
    compared = project.ssdgate("compare", "--baseline", baseline, measured(bench))
    # The emulated CPU sets the pace of an unthrottled run, which leaves its rates inconclusive.
    assert compared.code in (0, 3), compared.stdout + compared.stderr


@pytest.mark.parametrize("serial", ["GUESTNVME", pytest.param("GUESTSATA", marks=pytest.mark.sweep)])
def test_a_drive_that_leaves_its_bus_is_found_again_by_its_serial(bench, serial):
    own = bench.write_test("""
def test_comes_back(drive, gate, stamps):
    stamps.write(drive.blocks(7))
    with drive._channel.allowed_to_leave(100):
        while True:
            drive.flush()
            drive.sleep(0.2)
    gate.none_of("kept", stamps.mismatches())
    assert drive.run(RandomRead(duration=1), judged=False).read_bytes
""")
    run = bench.gate(serial, own).wait_for("idle")
    bench.guest.remove(serial)
    bench.guest.run("sleep 2")
    bench.guest.rescan()
    assert run.wait().code == 0, run.output
    assert "came back" in run.test()["notes"][0]


def test_nvme_cli_sends_the_same_firmware_commands(bench):
    """QEMU refuses them, which does no harm."""
    node, trace = bench.guest.node("GUESTNVME"), "/sys/kernel/tracing"
    done = bench.guest.run(f"""
        mountpoint -q {trace} || mount -t tracefs none {trace}
        head -c 8192 /dev/zero > /run/fw.bin
        echo > {trace}/trace; echo 1 > {trace}/events/nvme/nvme_setup_cmd/enable
        nvme fw-download {node} --fw=/run/fw.bin --xfer=8192 --offset=1024
        nvme fw-commit {node} --slot=0 --action=1; nvme fw-commit {node} --slot=0 --action=3
        echo 0 > {trace}/events/nvme/nvme_setup_cmd/enable; cat {trace}/trace
    """)
    traced = re.findall(r"nvme_admin_(?:download_fw|activate_fw) cdw10=((?:\w\w ){8})", done.output)
    ours = [
        firmware.nvme_download(4096, bytes(8192)),
        *(firmware.nvme_commit(0, how) for how in firmware.Commit),
    ]
    words = [(command.cdw10 | command.cdw11 << 32).to_bytes(8, "little") for command in ours]
    assert [bytes.fromhex(each) for each in traced][-3:] == words, done.output
