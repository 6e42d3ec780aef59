"""`sim:PROFILE[,KEY=VALUE ...]`: which simulated drive is meant."""

import re
from collections.abc import Callable
from typing import Any

from ssdgate import text, units
from ssdgate.backends.sim import spoil
from ssdgate.backends.sim.faults import FAULTS
from ssdgate.backends.sim.profiles import PROFILES
from ssdgate.backends.sim.quirks import ONCE_FAULTS, QUIRKS
from ssdgate.backends.sim.spec import BLOCK_SIZE, Spec, read_speed
from ssdgate.errors import Refused

_MIN_CAPACITY, _MAX_CAPACITY = 64 * 10**6, 128 * 10**12


def _interface(value: str) -> str:
    known = ("nvme", "sata")
    if value not in known:
        raise Refused(f"unknown interface {value!r}. {text.suggest(value.lower(), known, 'interfaces')}")
    return value


def _capacity(value: str) -> int:
    capacity = units.size(value)
    if not _MIN_CAPACITY <= capacity <= _MAX_CAPACITY:
        raise Refused(f"a capacity of {value!r} is out of range. Choose one from 64MB to 128TB.")
    return capacity - capacity % BLOCK_SIZE


def _seed(value: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}", value):
        raise Refused(f"{value!r} is not a seed. Give a whole number of up to 20 digits, like seed=7.")
    return int(value)


def _fault(value: str) -> str:
    if value in QUIRKS and value not in ONCE_FAULTS:
        raise Refused(f"{value} is no fault of the drive. Write quirk={value}.")
    if value not in (*FAULTS, *ONCE_FAULTS):
        raise Refused(f"unknown fault {value!r}. {text.suggest(value, FAULTS, 'faults')}")
    return value


def _quirks(value: str) -> tuple[str, ...]:
    names, known = sorted({name.strip() for name in value.split("+")}), [*QUIRKS, "all"]
    for name in names:
        if name in FAULTS:
            raise Refused(f"{name} is a fault of the drive. Write fault={name}.")
        if name not in known:
            raise Refused(f"unknown quirk {name!r}. {text.suggest(name, known, 'quirks')}")
    return tuple(names)


_KEYS: dict[str, Callable[[str], Any]] = {
    "interface": _interface,
    "capacity": _capacity,
    "seed": _seed,
    "speed": read_speed,
    "fault": _fault,
    "quirk": _quirks,
    "spoil": spoil.parse,
}


def _parse(spec: str) -> Spec:
    if not spec.startswith("sim:"):
        raise Refused("not a simulated drive. Write it like sim:steady.")
    profile, *options = (part.strip() for part in spec.removeprefix("sim:").split(","))
    if profile not in PROFILES:
        raise Refused(f"unknown profile {profile!r}. {text.suggest(profile, PROFILES, 'profiles')}")
    values = {}
    for option in options:
        key, _, value = (part.strip() for part in option.partition("="))
        if key not in _KEYS:
            raise Refused(f"unknown key {key!r}. {text.suggest(key, _KEYS, 'keys')}")
        if not value:
            raise Refused(f"{key} has no value. Write it as {key}=VALUE.")
        if key in values:
            raise Refused(
                f"{key} is given twice. Keep one{', and join quirks with +' if key == 'quirk' else ''}."
            )
        values[key] = _KEYS[key](value)
    parsed = Spec(profile, known_faults={name: fault.only for name, fault in FAULTS.items()}, **values)
    parsed.require_fitting()
    return parsed


def parse_spec(spec: str) -> Spec:
    try:
        return _parse(spec)
    except Refused as error:
        raise Refused(f"{text.one_line(spec)}: {error}") from None
