"""The firmware image of a simulated drive: a few lines of TOML, and then padding."""

import codecs
import re
from dataclasses import replace
from typing import Any

from ssdgate import toml
from ssdgate.backends.sim.profiles import PROFILES, Profile
from ssdgate.backends.sim.spec import Spec, read_speed
from ssdgate.errors import Refused
from ssdgate.text import suggest

_KEYS = ("profile", "revision", "speed", "fault", "size")
_UTF_8 = re.compile(rb"[^\0\xff]*")
_UTF_16 = re.compile(rb"(?:(?!\0\0|\xff\xff)..)*", re.DOTALL)


def _split(image: bytes) -> tuple[dict[str, Any], bytes]:
    """The keys, and what follows them."""
    is_wide = image.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = (_UTF_16 if is_wide else _UTF_8).match(image)
    assert text
    try:
        lines = text[0].decode("utf-16" if is_wide else "utf-8-sig").splitlines()
        return toml.loads("\n".join(lines)), image[text.end() :]
    except ValueError as error:
        raise Refused(f'it does not begin with TOML ({error}). Write lines like profile = "steady"') from None


def stated_size(start: bytes) -> int | None:
    try:
        size = _split(start)[0].get("size")
    except Refused:
        return None
    return size if isinstance(size, int) else None


def read_image(image: bytes, spec: Spec, *, checks_padding: bool) -> Profile:
    """The firmware that it would be on this drive. Refuses an invalid one."""
    keys, padding = _split(image)
    if unknown := [key for key in keys if key not in _KEYS]:
        raise Refused(f"it has the unknown key {unknown[0]!r}. {suggest(unknown[0], _KEYS, 'keys')}")
    name, fault = (str(keys.get(key, "")) for key in ("profile", "fault"))
    revision, size = keys.get("revision"), keys.get("size", 0)
    if name not in PROFILES:
        raise Refused(f"it has the unknown profile {name!r}. {suggest(name, PROFILES, 'profiles')}")
    if not (isinstance(revision, str) and re.fullmatch(r"[!-~]{1,8}", revision)):
        raise Refused('it needs a revision of up to 8 characters, in quotes. Write it like revision = "1.01"')
    if fault and fault not in spec.known_faults:
        raise Refused(f"it has the unknown fault {fault!r}. {suggest(fault, spec.known_faults, 'faults')}")
    replace(spec, fault=fault).require_fitting()
    if not isinstance(size, int) or len(image) < size:
        raise Refused(f"it has {len(image)} bytes, and states {size!r}")
    if checks_padding and padding.rstrip(b"\xff").strip(b"\0"):
        raise Refused("its padding is damaged")
    speed = read_speed(str(keys["speed"])) if "speed" in keys else spec.speed
    return replace(PROFILES[name], revision=revision, speed=speed, fault=fault)
