"""`ssdgate recover`: puts back what a killed run had changed, and clears a failed sanitize."""

import argparse
from contextlib import closing
from functools import cache
from pathlib import Path

from ssdgate.access import journal
from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.access.open import open_channel
from ssdgate.drive.settings import Settings
from ssdgate.errors import BenchError, Refused
from ssdgate.interfaces.open import open_interface
from ssdgate.interfaces.sata_erase import clear_password
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.text import file_name, one_line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--drive", required=True, help="a serial number, a device path, or sim:PROFILE")
    parser.add_argument(
        "--run", metavar="DIR", help="the killed run's folder, if the host has restarted since"
    )
    for flag, text in (
        ("--allow-erase", "allow unreadable blocks to be rewritten"),
        ("--allow-reformat", "also allow the first LBA format and namespaces to be put back"),
    ):
        parser.add_argument(flag, metavar="SERIAL", action="append", default=[], help=text)


def _put_back(channel: Channel, run: str | None) -> bool:
    """False where there was nothing to."""
    paths = journal.left_behind(channel)
    if run:
        if not (folder := Path(run, file_name(channel.backend.address.serial))).is_dir():
            raise Refused(f"{run} is not the folder of a run on this drive. Name the --out folder of one.")
        paths += folder.glob(journal.JOURNAL)
    interface = cache(lambda: open_interface(channel))
    for path in paths:
        interface()  # which tells the guard the drive's layout
        settings = Settings(channel, interface)
        settings.take_over(path)
        settings.put_back()
    return bool(paths)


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
    permissions = Permissions(erase=arguments.allow_erase, reformat=arguments.allow_reformat, settings=True)
    channel = open_channel(arguments.drive, permissions=permissions)
    with closing(channel.backend) as backend:
        cleared = backend.address.interface == "sata" and clear_password(channel)
        name = one_line(backend.address.serial) + (" (simulated)" if backend.address.simulated else "")
        if cleared:
            print(f"{name}: the ATA password is cleared.")
        if _clear_sanitize_failure(channel):
            print(f"{name}: the sanitize failure is cleared. The drive may still hold its old data.")
            cleared = True
        if _put_back(channel, arguments.run):
            print(f"{name}: what the run had changed is put back.", *channel.evidence.notes)
        elif not cleared:
            print(f"{name}: no ATA password is set, and no sanitize has failed. `ssdgate doctor` says more.")
            print("No run has left a change behind. After a restart of the host, give its folder with --run.")
    return 0
