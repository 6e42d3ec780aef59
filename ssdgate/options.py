"""The options of a run, declared once for `ssdgate run` and for `pytest --drive`."""

from collections.abc import Callable, Iterable
from typing import Any

PREFIX = "ssdgate_"

OPTIONS: dict[str, dict[str, Any]] = {
    "--drive": {
        "action": "append",
        "metavar": "DRIVE",
        "help": "the SSD to test: a serial number, a device path, or sim:PROFILE",
    },
    "--allow-erase": {
        "action": "append",
        "metavar": "SERIAL",
        "help": "allow the data on this drive to be destroyed",
    },
    "--allow-sanitize": {
        "action": "append",
        "metavar": "SERIAL",
        "help": "also allow Sanitize, which cannot be aborted, and run its tests",
    },
    "--firmware": {"metavar": "IMAGE", "help": "flash this before the tests, and run the firmware suite"},
    "--expect-firmware": {"metavar": "REV", "help": "the revision that the drive must be running"},
    "--previous-firmware": {"metavar": "IMAGE", "help": "also test going down to this and up again"},
    "--allow-firmware": {"action": "append", "metavar": "SERIAL", "help": "allow this drive to be flashed"},
    "--allow-damaged-firmware": {
        "action": "append",
        "metavar": "SERIAL",
        "help": "also send it a damaged image, which may ruin it",
    },
    "--baseline": {
        "action": "append",
        "metavar": "DIR",
        "help": "an earlier run; a regression against it fails",
    },
    "--transport": {
        "metavar": "libnvme|nvme-cli",
        "help": "how NVMe commands go (default: libnvme where it loads)",
    },
    "--policy": {"metavar": "NAME|FILE", "help": "the limits: client (the default), datacenter, or a file"},
    "--set": {"action": "append", "metavar": "KEY=VALUE", "help": "change one key of the policy"},
    "--dry-run": {
        "action": "store_true",
        "help": "list the tests, their writes and their time; write nothing",
    },
    "--seed": {"metavar": "N", "help": "repeat the random choices of an earlier run"},
    "--out": {"metavar": "DIR", "help": "where to keep the record (default: a new folder under runs/)"},
}

_OF_ONE_RUN = ("--out", "--seed", "--baseline")

NO_DRIVE = (
    "no drive was named. Give --drive SERIAL (`ssdgate drives` lists them), "
    "or --drive sim:steady for a simulated one."
)


def destination(flag: str) -> str:
    return PREFIX + flag.lstrip("-").replace("-", "_")


def declare(add_option: Callable[..., object], *flags: str) -> None:
    for flag in flags:
        add_option(flag, dest=destination(flag), **OPTIONS[flag])


def as_words(given: object, flags: Iterable[str]) -> list[str]:
    """From parsed options back to a command line."""
    words = []
    for flag in flags:
        value = getattr(given, destination(flag))
        if value is True:
            words.append(flag)
        elif value not in (None, False):
            words += [f"{flag}={each}" for each in (value if isinstance(value, list) else [value])]
    return words


def to_repeat(given: object, seed: int) -> list[str]:
    return [*as_words(given, (flag for flag in OPTIONS if flag not in _OF_ONE_RUN)), f"--seed={seed}"]
