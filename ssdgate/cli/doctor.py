"""`ssdgate doctor`: what would spoil a run on this bench, each with its remedy. It writes nothing."""

import argparse
import json
from contextlib import closing
from dataclasses import asdict

from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.access.open import open_backend
from ssdgate.conditions import Condition
from ssdgate.errors import Forbidden, Refused, SsdgateError
from ssdgate.interfaces.conditions import survey
from ssdgate.interfaces.open import open_interface
from ssdgate.policy import load
from ssdgate.report.console import open_console, say
from ssdgate.run import options
from ssdgate.text import one_line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit codes: 0 a run can give a verdict, 2 it cannot"
    parser.add_argument("--drive", required=True, help="a serial number, a device path, or sim:PROFILE")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.declare(parser.add_argument, "--transport")


def _examine(
    name: str, transport: str | None, facts: dict[str, object], *, exclusive: bool = True
) -> list[Condition]:
    try:
        with closing(open_backend(name, exclusive=exclusive, transport=transport)) as backend:
            channel = Channel(backend, Permissions(), load.load().deadlines)
            interface = open_interface(channel)
            facts |= {key: value for key, value in asdict(interface.identity).items() if key in facts}
            facts["node"] = backend.address.node
            survey(channel, interface)
            return channel.conditions
    except SsdgateError as error:
        in_use = isinstance(error, Forbidden) and exclusive
        remedy = "Power-cycle the drive, and check its cable and its adapter"
        if isinstance(error, Refused):
            remedy = "Correct that, and ask the doctor again"
        found = Condition.of("in-use" if in_use else "cannot-open", error, remedy)
        others = _examine(name, transport, facts, exclusive=False) if in_use else []
        return [found, *(other for other in others if other.text != found.text)]


def execute(arguments: argparse.Namespace) -> int:
    facts = dict[str, object].fromkeys(("serial", "model", "firmware", "interface", "node", "simulated"))
    found = _examine(arguments.drive, arguments.ssdgate_transport, facts)
    ready = not any(condition.blocks for condition in found)
    if arguments.json:
        answer = {"ready": ready, "drive": facts, "conditions": [asdict(condition) for condition in found]}
        print(json.dumps({"format": 1, "verdict": None, **answer}, indent=1))
        return 0 if ready else 2
    console = open_console()
    heading = arguments.drive
    if facts["serial"]:
        heading = "{serial}: {model}, firmware {firmware}, {node}".format(**facts)
    say(console, one_line(heading) + (" (simulated)" if facts["simulated"] else ""), "bold")
    for condition in found:
        level, style = ("refused", "bold red") if condition.blocks else ("warning", "yellow")
        say(console, one_line(f"{level} [{condition.name}]: {condition.text}."), style)
        say(console, f"    {one_line(condition.remedy_sentence)}")
    if not ready:
        say(console, "A run would be refused. Nothing was written.", "bold red")
    else:
        say(console, f"A run can give a verdict{' in spite of this' if found else ''}.", "green")
    return 0 if ready else 2
