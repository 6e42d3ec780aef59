"""`ssdgate recover`: clears a killed run's ATA password, or a failed sanitize. It erases nothing."""

import argparse
from contextlib import closing

from ssdgate.access.channel import Channel
from ssdgate.access.open import open_channel
from ssdgate.errors import BenchError
from ssdgate.interfaces.open import open_interface
from ssdgate.interfaces.sata_erase import clear_password
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.text import one_line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--drive", required=True, help="a serial number, a device path, or sim:PROFILE")


def _clear_sanitize_failure(channel: Channel) -> bool:
    """False where there was none."""
    interface = open_interface(channel)

    def has_failed() -> bool:
        return any(condition.name == "sanitize-failed" for condition in interface.conditions())

    if not has_failed():
        return False
    protocol = nvme if interface.identity.interface == "nvme" else ata_security
    channel.send(protocol.clear_sanitize_failure(), check=False)
    if has_failed():
        raise BenchError(
            "the drive keeps its sanitize failure. "
            "Only a sanitize that succeeds ends it: start one with `nvme sanitize` or `hdparm`."
        )
    channel.backend.rescan()
    return True


def execute(arguments: argparse.Namespace) -> int:
    channel = open_channel(arguments.drive)
    with closing(channel.backend) as backend:
        cleared = backend.address.interface == "sata" and clear_password(channel)
        name = one_line(backend.address.serial) + (" (simulated)" if backend.address.simulated else "")
        if cleared:
            print(f"{name}: the ATA password is cleared.")
        if _clear_sanitize_failure(channel):
            print(f"{name}: the sanitize failure is cleared. The drive may still hold its old data.")
        elif not cleared:
            print(f"{name}: no ATA password is set, and no sanitize has failed. `ssdgate doctor` says more.")
    return 0
