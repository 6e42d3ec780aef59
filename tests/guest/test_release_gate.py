"""The firmware plumbing, through the real kernel."""

import re

import pytest

from ssdgate.protocol import firmware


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
