"""`ssdgate doctor`: what would spoil a run on this bench, each with its remedy. It writes nothing."""

import argparse
import json
from contextlib import closing
from dataclasses import asdict
from typing import Any

from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.access.open import open_backend
from ssdgate.conditions import Condition
from ssdgate.drive.host import Host
from ssdgate.errors import BenchError, DriveFailure, Forbidden, Refused, SsdgateError
from ssdgate.interfaces.base import Identity
from ssdgate.interfaces.conditions import survey
from ssdgate.interfaces.open import open_interface
from ssdgate.policy import load
from ssdgate.report.console import open_console, say
from ssdgate.report.wording import counted
from ssdgate.run import options
from ssdgate.text import one_line
from ssdgate.units import show
from ssdgate.workload.kinds import Region


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit codes: 0 a run can give a verdict, 2 it cannot"
    parser.add_argument("--drive", required=True, help="a serial number, a device path, or sim:PROFILE")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.declare(parser.add_argument, "--transport")


def _what_the_host_can_drive(channel: Channel, identity: Identity) -> dict[str, float] | None:
    """From the CPU time of a second of random reads."""
    host = Host(channel, load.load().host)
    try:
        trace = host.trial(Region(0, identity.blocks, identity.block_size), 1)
    except (BenchError, DriveFailure) as error:
        if channel.lost:
            raise
        if isinstance(error, DriveFailure):
            # An interrupted test can leave blocks that are uncorrectable, or that lack their protection.
            remedy = "Write or erase the whole drive. If the reads still fail, replace it"
            channel.conditions.append(Condition("unreadable", f"random reads failed: {error}", remedy))
        return None
    if not (trace.cpu_share and (iops := trace.reads.iops)):
        return None
    return {
        "read_iops": float(iops),
        "iops_per_core": iops / trace.cpu_share,
        "cores": max(1, len(host.cores)),
    }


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
            if exclusive and not any(condition.blocks for condition in channel.conditions):
                facts["host"] = _what_the_host_can_drive(channel, interface.identity)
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
    host: Any = facts.pop("host", None)
    ready = not any(condition.blocks for condition in found)
    if arguments.json:
        answer = {
            "ready": ready,
            "drive": facts,
            "host": host,
            "conditions": [asdict(condition) for condition in found],
        }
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
    if host:
        most = show(float(f"{host['iops_per_core'] * host['cores']:.2g}"), "IOPS")
        say(console, f"This host can drive about {most} with {counted(host['cores'], 'core')} for fio.")
        say(console, f"    One job read 4 KiB blocks from this drive at {show(host['read_iops'], 'IOPS')}.")
    if not ready:
        say(console, "A run would be refused. Nothing was written.", "bold red")
    else:
        say(console, f"A run can give a verdict{' in spite of this' if found else ''}.", "green")
    return 0 if ready else 2
