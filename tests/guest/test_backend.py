"""The ways round a host that lacks something: libnvme, or hot-plug."""

import json

import pytest

from tests.guest.test_safety import shell

ROUND_TRIP = """
def test_it(drive):
    data = bytes(range(256)) * 2
    drive.raw.nvme_io(0x01, data=data, cdw10=7)
    assert drive.read(7) == drive.raw.nvme_io(0x02, read=512, cdw10=7).data == data
    assert drive.raw.nvme_admin(0x0A, cdw10=0x06).result == drive.write_cache() == 1
    refused = drive.raw.nvme_admin(0x0A, cdw10=0x70, check=False)  # a reserved feature
    assert "invalid field" in refused.words
"""
RETURN = """
from contextlib import closing
from ssdgate.backends.linux import backend, choose_disk, sysfs

with closing(backend.LinuxBackend(choose_disk.select("GUESTSATA", sysfs.disks()), exclusive=True)) as drive:
    drive.rescan()
    drive.wait_until_live(0.1, 30)
    (choose_disk.select("GUESTSATA", sysfs.disks()).owner / "delete").write_text("1")
    print("listed", drive.is_listed())
    backend.PortScanner = lambda disk, _, real=backend.PortScanner: real(disk, 1)  # an early first scan
    drive.reattach(60)
    print("listed", drive.is_listed())
"""


def test_without_libnvme_commands_go_straight_to_the_kernel(bench):
    shell(bench, "mkdir -p /run/broken && : > /run/broken/libnvme.so.1")
    program = f"LD_LIBRARY_PATH=/run/broken {bench.ssdgate}"
    run = bench.gate("GUESTNVME", bench.write_test(ROUND_TRIP), program=program).wait()
    assert (run.code, '"nvme-transport": "ioctl"' in json.dumps(run.record)) == (0, True), run.output


@pytest.mark.sweep
def test_a_sata_drive_that_returns_unseen_is_found_by_a_scan_of_its_port(bench):
    (bench.guest.shared / "returns.py").write_text(RETURN)
    try:
        done = bench.guest.run("python returns.py", 300)
        assert done.output.splitlines() == ["listed False", "listed True"]
    finally:
        bench.guest.rescan()
