"""The `ssdgate` command."""

import argparse
import importlib
import sys
import traceback
from collections.abc import Sequence
from importlib import metadata

from ssdgate.errors import Refused, SsdgateError
from ssdgate.streams import output_failure, protect_streams
from ssdgate.text import printable

# Each has a module of its name with `declare(parser)` and `execute(arguments)`, imported on need.
COMMANDS = {
    "drives": "list drives, their capabilities, and why any is unsafe",
    "doctor": "say what would spoil a run on this bench; writes nothing",
    "run": "test a drive and give a verdict",
    "analyze": "judge fio logs and reports that already exist",
    "health": "judge SMART data from saved reports or a drive; writes nothing",
    "compare": "say where a run is worse than its baseline",
    "trend": "say which values have moved over many builds, and at which build",
    "bisect": "find the first firmware image that fails a test",
    "report": "rebuild report.html, or overlay several runs",
    "calibrate": "write a policy from known-good runs",
    "policy": "print every key of a policy, with its value and its help",
    "recover": "put back what a killed run had changed, and clear a failed sanitize",
}
EXIT_CODES = "exit codes: 0 pass, 1 fail, 2 refused before any write, 3 inconclusive"


def _dispatch(words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="ssdgate", description="Decide whether an SSD's firmware may ship.", epilog=EXIT_CODES
    )
    parser.add_argument("--version", action="version", version=metadata.version("pytest-ssdgate"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose, description=purpose, epilog=EXIT_CODES, allow_abbrev=False)
    name = parser.parse_args(words[:1]).command
    command = importlib.import_module(f"ssdgate.cli.{name}")
    command.declare(commands.choices[name])
    cut = words.index("--") if name == "run" and "--" in words else len(words)
    arguments = commands.choices[name].parse_intermixed_args(words[1:cut])
    arguments.passed_on = words[cut + 1 :]
    code = int(command.execute(arguments))
    if name != "run" and not code and (error := output_failure()):
        raise Refused(f"the output could not be written: {error.strerror}.")
    return code


def main(words: Sequence[str] | None = None) -> int:
    protect_streams()
    try:
        return _dispatch(list(sys.argv[1:] if words is None else words))
    except SsdgateError as error:
        print(f"ssdgate: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        print("ssdgate: interrupted.", file=sys.stderr)
        return 3


def program() -> int:
    """Python exits 1 on a crash, which a pipeline would take for a failed drive."""
    try:
        return main()
    except Exception:
        traceback.print_exc()
        print("ssdgate: this is a bug in ssdgate, and no verdict on the drive.", file=sys.stderr)
        return 3
