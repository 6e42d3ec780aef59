import pytest

from ssdgate.health.kernel import is_recovery, shows_surprise


@pytest.mark.parametrize(
    ("line", "recovery"),
    [
        ("nvme nvme0: controller capabilities changed, reset may be required to take effect.", False),
        ("nvme nvme0: Firmware is activated after next Controller Level Reset", False),
        ("nvme nvme0: Shutdown timeout set to 8 seconds", False),
        ("nvme nvme0: I/O tag 12 (100c) opcode 0x1 (I/O Cmd) QID 1 timeout, aborting", True),
        ("nvme nvme0: controller is down; will reset: CSTS=0xffffffff", True),
        ("block nvme0n1: no usable path - requeuing I/O", True),
        ("nvme nvme0: IO queues lost", True),
        ("nvme nvme0: identifiers changed for nsid 1", True),
        ("ata1: hard resetting link", True),
        ("sd 0:0:0:0: Power-on or device reset occurred", True),
    ],
)
def test_only_a_recovery_counts_as_a_reset(line, recovery):
    assert is_recovery(line) is recovery


def test_a_link_that_goes_down_after_a_shutdown_is_no_surprise():
    down, stopping = "ata1: SATA link down (SStatus 0 SControl 300)", "sd 0:0:0:0: [sda] Stopping disk"
    assert [shows_surprise(lines) for lines in ([], [down, stopping], [stopping, down])] == [
        False,
        True,
        False,
    ]
