"""The bench file: hosts, drives, power switches and labels."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ssdgate.bench.switches import COMMANDS, SwitchSettings
from ssdgate.errors import Refused
from ssdgate.text import suggest
from ssdgate.toml import read_toml

FORMAT = 1
MAX_DRIVES = 256
_ADDRESS = re.compile(r"[\w.][\w.:@%-]*")


@dataclass(frozen=True)
class Host:
    name: str
    ssh: str
    python: str = "python3"
    """The command that starts the Python in which ssdgate is installed there."""
    port: int | None = None
    ssh_config: str | None = None


@dataclass(frozen=True)
class DriveSlot:
    """Where a drive is to be found, before it has been opened."""

    name: str
    host: Host | None = None
    switch: SwitchSettings | None = None
    labels: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.name} on {self.host.name}" if self.host else self.name


def _table(written: object, where: str, known: Sequence[str] = ()) -> dict[str, Any]:
    if not isinstance(written, dict):
        raise Refused(f"{where} must be a table of keys, not {written!r}.")
    for key in written if known else ():
        if key.startswith("allow"):
            raise Refused(f"{where}: {key}: permissions stay on the command line. Remove that line.")
        if key not in known:
            raise Refused(f"{where}: unknown key {key!r}. {suggest(key, known, 'keys')}")
    return written


def _text(table: dict[str, Any], key: str, where: str, default: str | None = None) -> str:
    value = table.get(key, default)
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise Refused(f'{where}: {key} must be a text. Write it like {key} = "...".')
    return value.strip()


def _labels(table: dict[str, Any], where: str) -> dict[str, str]:
    labels = _table(table.get("labels", {}), f"{where}: labels")
    if any(isinstance(value, dict | list) for value in labels.values()):
        raise Refused(f'{where}: a label is one text or number. Write it like labels = {{ slot = "A1" }}.')
    return {name: str(value) for name, value in labels.items()}


def _host(name: str, written: object, beside: Path) -> Host:
    where = f"hosts.{name}"
    table = _table(written, where, ("ssh", "python", "port", "ssh_config"))
    address, port = _text(table, "ssh", where), table.get("port")
    if not _ADDRESS.fullmatch(address):
        raise Refused(f"{where}: {address!r} is not USER@HOST. Put ssh's options in an ssh_config file.")
    if port is not None and (type(port) is not int or not 0 < port < 2**16):
        raise Refused(f"{where}: {port!r} is not a port. Write it like port = 22.")
    config = beside / Path(_text(table, "ssh_config", where)).expanduser() if "ssh_config" in table else None
    if config and not config.is_file():
        raise Refused(f"{where}: there is no file {config}. Check ssh_config.")
    return Host(
        name, address, _text(table, "python", where, Host.python), port, str(config) if config else None
    )


def _command(table: dict[str, Any], key: str, where: str) -> tuple[str, ...]:
    words = table.get(key)
    try:
        words = shlex.split(words) if isinstance(words, str) else words
    except ValueError as error:
        raise Refused(f"{where}: {key}: {str(error).lower()}. Check its quotes.") from None
    if not (words and isinstance(words, list) and all(isinstance(w, str) and "\0" not in w for w in words)):
        raise Refused(f'{where}: a switch needs {key}. Write it like {key} = ["pdu", "3"].')
    if isinstance(table[key], str) and (operators := {"|", "&&", "||", ";", ">", ">>"} & set(words)):
        raise Refused(f"{where}: {key} has a {min(operators)}, but runs with no shell. Put it in a script.")
    return tuple(words)


def _slot(number: int, written: object, hosts: dict[str, Host], labels: dict[str, str]) -> DriveSlot:
    where = f"drive {number}"
    table = _table(written, where, ("serial", "host", "power_off", "power_on", "labels"))
    serial, host, switch = _text(table, "serial", where), None, None
    if serial.startswith("/dev/"):
        raise Refused(f"{where}: a path can mean another drive after a reboot. Give the serial number.")
    if "host" in table:
        if (name := _text(table, "host", where)) not in hosts:
            raise Refused(f"{where}: unknown host {name!r}. {suggest(name, hosts, 'hosts')}")
        host = hosts[name]
    if "power_off" in table or "power_on" in table:
        switch = SwitchSettings(
            COMMANDS, {way: _command(table, f"power_{way}", where) for way in ("off", "on")}
        )
    return DriveSlot(serial, host, switch, labels | _labels(table, where))


def _refuse_shared_switches(slots: Sequence[DriveSlot]) -> None:
    """One drive's cut would fail the other, which did not expect it."""
    owners: dict[object, DriveSlot] = {}
    for slot in slots:
        place = (slot.host, slot.switch and slot.switch.settings["off"])
        if slot.switch and owners.setdefault(place, slot) is not slot:
            raise Refused(
                f"{owners[place].name} and {slot.name} have the same power_off. "
                "Give each its own outlet, or pass its serial number as an argument."
            )


def _slots(document: dict[str, Any], beside: Path) -> list[DriveSlot]:
    if document.get("format", FORMAT) != FORMAT:
        raise Refused(f"it has format {document['format']!r}; this ssdgate reads {FORMAT}. Upgrade ssdgate.")
    _table(document, "the top level", ("format", "labels", "hosts", "drive"))
    written_hosts = _table(document.get("hosts", {}), "hosts")
    hosts = {name: _host(name, table, beside) for name, table in written_hosts.items()}
    drives = document.get("drive")
    if not drives or not isinstance(drives, list):
        raise Refused('it lists no drives. Begin each with [[drive]], then serial = "...".')
    labels = _labels(document, "the top level")
    slots = [_slot(number, table, hosts, labels) for number, table in enumerate(drives, 1)]
    _refuse_shared_switches(slots)
    return slots


def read_bench(path: Path) -> list[DriveSlot]:
    document = read_toml(path)
    try:
        return _slots(document, path.absolute().parent)
    except Refused as error:
        raise Refused(f"{path}: {error}") from None


def slots_for(names: Sequence[str], bench: str | None) -> list[DriveSlot]:
    """With a bench file, `names` choose among its drives."""
    if bench is None:
        slots = [DriveSlot(name) for name in names]
    else:
        listed = read_bench(Path(bench))
        known = [slot.name for slot in listed]
        for name in names:
            if name not in known:
                raise Refused(f"{bench} does not list {name!r}. {suggest(name, known, 'drives')}")
        slots = [slot for slot in listed if slot.name in names or not names]
    if len(slots) > MAX_DRIVES:
        raise Refused(f"a run takes up to {MAX_DRIVES} drives, not {len(slots)}. Split the lot.")
    seen = set()
    for slot in slots:
        if slot.name in seen:
            raise Refused(f"{slot.name} is named twice. Name each drive once.")
        seen.add(slot.name)
    return slots
