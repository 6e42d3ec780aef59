"""`ssdgate drives`: what is connected, what it can do, and what stands in the way of testing it."""

import argparse
import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.backends.linux import choose_disk, sysfs
from ssdgate.backends.linux.backend import LinuxBackend
from ssdgate.errors import Forbidden, SsdgateError
from ssdgate.interfaces.open import open_interface
from ssdgate.policy import load
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.report.console import open_console, say
from ssdgate.text import one_line
from ssdgate.units import show


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _inspect(disk: sysfs.Disk, among: Sequence[sysfs.Disk]) -> dict[str, Any]:
    found: dict[str, Any] = {
        "drive": choose_disk.label(disk, among),
        "serial": disk.serial,
        "namespace": disk.namespace,
        "node": disk.node,
        "interface": disk.interface,
        "model": disk.model,
        "firmware": None,
        "capacity_bytes": disk.size,
        "capabilities": None,
        "unsafe": None,
        "frozen": None,
    }
    try:
        try:
            backend = LinuxBackend(disk, exclusive=True)
        except Forbidden as in_use:
            found["unsafe"] = str(in_use)
            backend = LinuxBackend(disk, exclusive=False)
        with closing(backend):
            interface = open_interface(Channel(backend, Permissions(), load.load().deadlines))
        found |= {"model": interface.identity.model, "firmware": interface.identity.firmware}
        if page := interface.pages.get("device"):
            found["frozen"] = ata_identify.AtaIdentity(page).security.frozen
        found["capabilities"] = sorted(interface.capabilities - {"nvme", "sata"})
        choose_disk.require_own_serial(disk, among)
    except SsdgateError as error:
        found["unsafe"] = found["unsafe"] or str(error)
    return found


def execute(arguments: argparse.Namespace) -> int:
    disks = sysfs.disks()
    drives = [_inspect(disk, disks) for disk in disks]
    if arguments.json:
        print(json.dumps({"format": 1, "verdict": None, "drives": drives}, indent=1))
        return 0
    console = open_console()
    for drive in drives:
        facts = [drive["node"], drive["interface"], show(drive["capacity_bytes"], "B"), drive["model"]]
        facts.append(f"firmware {drive['firmware'] or 'unknown'}")
        facts += ["frozen"] if drive["frozen"] else []
        say(console, one_line(f"{drive['drive'] or '(no serial number)'}: {', '.join(facts)}"), "bold")
        say(console, f"  can: {', '.join(drive['capabilities'] or ['unknown'])}")
        if drive["unsafe"]:
            say(console, one_line(f"  unsafe: {drive['unsafe']}"), "red")
        else:
            say(console, "  not in use (it may still hold data that you want)")
    if not drives:
        say(console, "No NVMe or SATA drive was found. `--drive sim:steady` needs none.")
    return 0
