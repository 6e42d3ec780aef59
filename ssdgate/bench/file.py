"""The bench file: hosts, drives, power switches and labels."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from ssdgate.bench.switches import COMMANDS, SwitchSettings
from ssdgate.errors import Refused
from ssdgate.text import suggest
from ssdgate.validation import FileTable, read_validated, remedy

FORMAT = 1
MAX_DRIVES = 256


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
    on_failure: Sequence[str] | None = None
    console: Sequence[str] | None = None
    place: tuple[int, int] = (0, 1)
    """Its number among the drives of the run on its host, and their count."""

    def __str__(self) -> str:
        return f"{self.name} on {self.host.name}" if self.host else self.name


def _words(written: object) -> object:
    if not isinstance(written, str):
        return written
    try:
        words = shlex.split(written)
    except ValueError as error:
        raise ValueError(f"{str(error).lower()}. Check its quotes.") from None
    if operators := {"|", "&&", "||", ";", ">", ">>"} & set(words):
        raise ValueError(f"it has a {min(operators)}, but runs with no shell. Put it in a script.")
    return words


def _config_file(name: str, info: ValidationInfo) -> str:
    if not os.path.isfile(path := os.path.join(str(info.context), os.path.expanduser(name))):
        raise ValueError(f"there is no file {path}. Check the path.")
    return path


_Text = Annotated[
    str,
    Field(pattern=r"^\s*[^\x00\s][^\x00]*$"),
    remedy("Write a string, in quotes."),
    AfterValidator(str.strip),
]
_Words = Annotated[
    list[Annotated[str, Field(pattern=r"^[^\x00]*$")]], Field(min_length=1), BeforeValidator(_words)
]
_Command = Annotated[
    _Words,
    remedy('A switch needs a command for off and one for on, like ["pdu", "3", "off"].'),
    AfterValidator(tuple),
]
_OwnCommand = Annotated[
    _Words, remedy('Write a command, like ["cat", "/dev/ttyUSB0"].'), AfterValidator(tuple)
]
_Labels = Annotated[
    dict[str, Annotated[str, BeforeValidator(lambda one: one if isinstance(one, dict | list) else str(one))]],
    remedy('A label is one string or number. Write it like labels = { slot = "A1" }.'),
]


class _Host(FileTable):
    ssh: Annotated[
        str,
        Field(pattern=r"^\s*[\w.][\w.:@%-]*\s*$"),
        remedy("Write USER@HOST. Put ssh's options in an ssh_config file."),
        AfterValidator(str.strip),
    ]
    python: _Text = Host.python
    port: Annotated[int | None, Field(gt=0, lt=2**16), remedy("Write it like port = 22.")] = None
    ssh_config: Annotated[_Text, AfterValidator(_config_file)] | None = None


class _Power(FileTable, extra="allow"):
    kind: _Text


class _Commands(FileTable):
    off: _Command
    on: _Command


def _switch(written: object) -> SwitchSettings:
    settings = dict(_Power.model_validate(written))
    kind = settings.pop("kind")
    return SwitchSettings(kind, dict(_Commands.model_validate(settings)) if kind == COMMANDS else settings)


class _Drive(FileTable):
    serial: _Text
    host: _Text | None = None
    power: Annotated[Any, AfterValidator(_switch)] = None
    power_off: _Command | None = None
    power_on: _Command | None = None
    on_failure: _OwnCommand | None = None
    console: _OwnCommand | None = None
    labels: _Labels = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_clear(self) -> "_Drive":
        if self.serial.startswith("/dev/"):
            raise ValueError("a path can mean another drive after a reboot. Give the serial number.")
        if self.power and (self.power_off or self.power_on):
            raise ValueError("it has two switches. Give either power, or power_off and power_on.")
        if bool(self.power_off) != bool(self.power_on):
            raise ValueError(f"a switch needs power_{'on' if self.power_off else 'off'} too. Add it.")
        return self


class _Bench(FileTable):
    on_failure: _OwnCommand | None = None
    console: _OwnCommand | None = None
    labels: _Labels = Field(default_factory=dict)
    hosts: Annotated[dict[str, _Host], remedy("Begin each with [hosts.NAME].")] = Field(default_factory=dict)
    drive: Annotated[
        list[_Drive], Field(min_length=1), remedy('Begin each drive with [[drive]], then serial = "...".')
    ]


def read_bench(path: Path) -> list[DriveSlot]:
    bench = read_validated(path, _Bench, FORMAT)
    hosts = {name: Host(name, **dict(host)) for name, host in bench.hosts.items()}
    slots = []
    owners: dict[object, _Drive] = {}
    for drive in bench.drive:
        if drive.host and drive.host not in hosts:
            hint = suggest(drive.host, hosts, "hosts")
            raise Refused(f"{path}: {drive.serial} has the unknown host {drive.host!r}. {hint}")
        switch = drive.power
        if drive.power_off:
            switch = SwitchSettings(COMMANDS, {"off": drive.power_off, "on": drive.power_on})
        if switch and switch.kind == COMMANDS:
            # One drive's cut would fail the other, which did not expect it.
            owner = owners.setdefault((drive.host, switch.settings["off"]), drive)
            if owner is not drive:
                raise Refused(
                    f"{path}: {owner.serial} and {drive.serial} have the same power_off. "
                    "Give each its own outlet, or pass its serial number as an argument."
                )
        host = hosts[drive.host] if drive.host else None
        commands = drive.on_failure or bench.on_failure, drive.console or bench.console
        slots.append(DriveSlot(drive.serial, host, switch, bench.labels | drive.labels, *commands))
    return slots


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
