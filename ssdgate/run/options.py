"""The options of a run, declared once for `ssdgate run` and for `pytest --drive`."""

from collections.abc import Callable, Iterable
from typing import Any

PREFIX = "ssdgate_"

OPTIONS: dict[str, dict[str, Any]] = {
    "--drive": {
        "action": "append",
        "metavar": "DRIVE",
        "help": "the SSD to test: a serial number, a device path, or sim:PROFILE; repeat it for a lot",
    },
    "--bench": {
        "metavar": "FILE",
        "help": "the drives, hosts and power switches; --drive chooses among them",
    },
    "--resume": {"metavar": "DIR", "help": "go on with an interrupted run; give the permissions again"},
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
    "--policy": {
        "metavar": "NAME|FILE",
        "help": "the limits: client (the default), datacenter, ocp, or a file",
    },
    "--set": {"action": "append", "metavar": "KEY=VALUE", "help": "change one key of the policy"},
    "--dry-run": {
        "action": "store_true",
        "help": "list the tests, their writes and their time; write nothing",
    },
    "--seed": {"metavar": "N", "help": "repeat the random choices of an earlier run"},
    "--out": {"metavar": "DIR", "help": "where to keep the record (default: a new folder under runs/)"},
}

PERMISSIONS = tuple(flag for flag in OPTIONS if flag.startswith("--allow-"))
LASTING = tuple(
    flag
    for flag in OPTIONS
    if flag not in (*PERMISSIONS, "--drive", "--resume", "--out", "--seed", "--dry-run")
)
"""Those that a resumed run takes from its record."""
COMMAND_PLUGIN = "ssdgate-command"
"""Its presence tells the plugin that `ssdgate run` started pytest."""
NO_AUTOLOAD = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"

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


def others(words: Iterable[str]) -> list[str]:
    """A command line without the options above."""
    kept, rest = [], iter(words)
    for word in rest:
        flag, equals, _ = word.partition("=")
        if flag not in OPTIONS:
            kept.append(word)
        elif not equals and OPTIONS[flag].get("action") != "store_true":
            next(rest, None)
    return kept


def to_repeat(lasting: Iterable[str]) -> list[str]:
    """One test cannot be compared with a whole run."""
    return [word for word in lasting if not word.startswith("--baseline=")]
