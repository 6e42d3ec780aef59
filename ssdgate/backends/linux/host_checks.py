"""What the host shows that would spoil a run. Nothing is sent to the drive."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from glob import glob
from pathlib import Path

from ssdgate import tools
from ssdgate.backends.linux import users
from ssdgate.backends.linux.sysfs import Disk, attribute
from ssdgate.conditions import Condition
from ssdgate.errors import Refused
from ssdgate.text import one_line

_POLLERS = {"smartd": "smartd", "udisksd": "udisks2"}


def programs(disk: Disk) -> list[str]:
    """Those whose versions go into the record."""
    return ["fio"] if disk.interface == "nvme" else ["fio", "smartctl"]


def _tools(disk: Disk, version: Callable[[str], str]) -> Iterator[Condition]:
    checks: dict[str, Callable[[], object]] = {name: partial(version, name) for name in programs(disk)}
    checks |= {"fio-engine": tools.require_fio_engine, "mkfs": partial(tools.locate, "mkfs.ext4")}
    lacking = set()
    for name, check in checks.items():
        try:
            if name != "fio-engine" or "fio" not in lacking:
                check()
        except Refused as refusal:
            lacking.add(name)
            text, _, remedy = one_line(str(refusal)).removesuffix(".").rpartition(". ")
            yield Condition(name, text, remedy, blocks=True)


NO_SIZE = Condition(
    "no-size",
    "Linux gives the disk no size, as it does for an LBA format that it cannot use",
    "Choose another format with `nvme format --lbaf`",
    blocks=True,
)


def _queue(disk: Disk) -> Iterator[Condition]:
    files = [folder / "queue/iostats" for folder in disk.paths]
    if off := [str(file) for file in files if attribute(file) == "0"]:
        remedy = f"Write 1 to {' and '.join(off)}"
        yield Condition("iostats", "the kernel keeps no I/O counters", remedy, blocks=True)
    if disk.interface == "nvme" and attribute(disk.folder / "size") == "0":
        yield NO_SIZE
    if (model := disk.queue("zoned")) not in ("", "none"):
        text = f"the drive is zoned ({model}), and the tests write anywhere"
        yield Condition("zoned", text, "Choose a drive or a namespace without zones", blocks=True)


def _speed_and_width(function: Path, which: str) -> tuple[float, int] | None:
    speed = re.match(r"\d+(\.\d+)?", attribute(function / f"{which}_link_speed"))
    width = attribute(function / f"{which}_link_width")
    return (float(speed[0]), int(width)) if speed and width.isdigit() and 0 < int(width) <= 32 else None


def _pcie_link(disk: Disk) -> Iterator[Condition]:
    if not (function := disk.pci_function):
        return
    now, best = _speed_and_width(function, "current"), _speed_and_width(function, "max")
    if not now or not best or (now[0] >= best[0] and now[1] >= best[1]):
        return
    text = "the PCIe link runs at {:g} GT/s x{}, and the drive can do {:g} GT/s x{}".format(*now, *best)
    slot = _speed_and_width(function.parent, "max")
    if not slot:
        yield Condition("link", text, "Check the slot, the cable and the BIOS settings")
    elif now[0] >= min(best[0], slot[0]) and now[1] >= min(best[1], slot[1]):
        yield Condition("link", f"{text}: the slot allows no more", "Move the drive to a faster slot")
    else:
        remedy = "Seat the drive again, and check its cable, its adapter and the BIOS settings"
        yield Condition("link", f"{text}: the link trained below what the slot allows", remedy)


def _sata_link(disk: Disk) -> Iterator[Condition]:
    now, best = re.match(r"(\d\.\d) Gbps", disk.link() or ""), disk.best_sata_gbps
    if now and best and float(now[1]) < best:
        text = f"the SATA link runs at {now[0]}, and the drive can do {best} Gbps"
        yield Condition("link", text, "Use a faster port, or check the cable and the BIOS settings")


def _medium(disk: Disk) -> Iterator[Condition]:
    if rpm := disk.rpm:
        text = f"the drive is a hard disk ({rpm} rpm), and the limits are for SSDs"
        yield Condition("hard-disk", text, "Check that you named the right drive")


def link_power_management(disk: Disk) -> Condition | None:
    name, slows = "link-power-management", "It slows the first I/O after idle"
    if (host := disk.scsi_host) and disk.lpm_policy.startswith(("med", "min")):
        text = f"SATA link power management is on ({disk.lpm_policy}). {slows}, and hides a drive's return"
        return Condition(name, text, f"Write max_performance to {host}/link_power_management_policy")
    if on := [state for state in ("l0s", "l1") if disk.aspm.get(state)]:
        files = " and ".join(f"{disk.pci_function}/link/{state}_aspm" for state in on)
        return Condition(name, f"PCIe link power management (ASPM) is on. {slows}", f"Write 0 to {files}")
    return None


def _polled() -> Iterator[Condition]:
    running = {attribute(name) for name in glob(f"{users.PROC}/[0-9]*/comm")}
    if found := sorted(running & _POLLERS.keys()):
        text = f"{' and '.join(found)} may send commands to the drive during an erase or a measurement"
        yield Condition("polled", text, f"Run `systemctl stop {' '.join(map(_POLLERS.__getitem__, found))}`")


def conditions(disk: Disk, version: Callable[[str], str]) -> list[Condition]:
    of_disk = (each for check in (_queue, _medium, _pcie_link, _sata_link) for each in check(disk))
    found = [*_tools(disk, version), *of_disk, link_power_management(disk), *_polled()]
    return [condition for condition in found if condition]
