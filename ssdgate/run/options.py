"""The options of a run, declared once for `ssdgate run` and for `pytest --drive`."""

from collections.abc import Callable, Iterable

PREFIX = "ssdgate_"


def _once(metavar: str, text: str) -> dict[str, str]:
    return {"metavar": metavar, "help": text}


def _many(metavar: str, text: str) -> dict[str, str]:
    return {"action": "append", **_once(metavar, text)}


OPTIONS = {
    "--drive": _many(
        "DRIVE", "the SSD to test: a serial number, a device path, or sim:PROFILE; repeat it for a lot"
    ),
    "--bench": _once("FILE", "the drives, hosts and power switches; --drive chooses among them"),
    "--resume": _once("DIR", "go on with an interrupted run; give the permissions again"),
    "--allow-erase": _many("SERIAL", "allow the data on this drive to be destroyed"),
    "--allow-sanitize": _many("SERIAL", "also allow Sanitize, which cannot be aborted, and run its tests"),
    "--allow-reformat": _many("SERIAL", "also allow another LBA format, and new namespaces, during a test"),
    "--firmware": _once("IMAGE", "flash this before the tests, and run the firmware suite"),
    "--expect-firmware": _once("REV", "the revision that the drive must be running"),
    "--previous-firmware": _once("IMAGE", "also test going down to this and up again"),
    "--allow-firmware": _many("SERIAL", "allow this drive to be flashed"),
    "--allow-damaged-firmware": _many("SERIAL", "also send it a damaged image, which may ruin it"),
    "--baseline": _many("DIR", "an earlier run; a regression against it fails"),
    "--transport": _once("libnvme|nvme-cli", "how NVMe commands go (default: libnvme where it loads)"),
    "--policy": _once("NAME|FILE", "the limits: client (the default), datacenter, ocp, or a file"),
    "--set": _many("KEY=VALUE", "change one key of the policy"),
    "--job-var": _many("NAME=VALUE", "the value of ${NAME} in the fio job files that are named"),
    "--dry-run": {
        "action": "store_true",
        "help": "list the tests, their writes and their time; write nothing",
    },
    "--stop-on-failure": {
        "action": "store_true",
        "help": "at a drive's first failure, keep the evidence and send it nothing more",
    },
    "--seed": _once("N", "repeat the random choices of an earlier run"),
    "--label": _many("KEY=VALUE", "keep a fact with the run, such as commit=3f2a1c or build=812"),
    "--out": _once("DIR", "where to keep the record (default: a new folder under runs/)"),
}

PERMISSIONS = tuple(flag for flag in OPTIONS if flag.startswith("--allow-"))
_PER_START = (*PERMISSIONS, "--drive", "--resume", "--out", "--seed", "--dry-run", "--stop-on-failure")
LASTING = tuple(flag for flag in OPTIONS if flag not in _PER_START)
"""Those that a resumed run takes from its record."""
FIXTURES = ("drive", "gate", "policy", "firmware", "stamps", "power", "record", "checked", "sequence")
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
