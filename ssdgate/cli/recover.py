"""`ssdgate recover`: clears the ATA password that a killed run left behind. It erases nothing."""

import argparse
from contextlib import closing

from ssdgate.drive.opening import open_channel
from ssdgate.drive.sata_erase import clear_password
from ssdgate.text import one_line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--drive", required=True, help="a serial number or a device path")


def execute(arguments: argparse.Namespace) -> int:
    channel = open_channel(arguments.drive)
    with closing(channel.backend) as backend:
        cleared = backend.address.interface == "sata" and clear_password(channel)
    name = one_line(backend.address.serial) + " (simulated)" * backend.address.simulated
    print(f"{name}: {'the ATA password is cleared' if cleared else 'no ATA password is set'}.")
    return 0
