"""`ssdgate health`: judges one reading of SMART, from a file or a drive. It writes nothing."""

import argparse
import json
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.health import saved_reports, vendors
from ssdgate.health.saved_reports import DriveHealth
from ssdgate.health.verdict import findings, verdict
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.run import options
from ssdgate.text import one_line
from ssdgate.units import show

_SHOWN = {
    "wear_used_percent": ("wear used", "%"),
    "spare_percent": ("spare", "%"),
    "spare_threshold_percent": ("spare threshold", "%"),
    "host_written_bytes": ("host writes", "B"),
    "host_read_bytes": ("host reads", "B"),
    "media_written_bytes": ("media writes", "B"),
    "write_amplification": ("write amplification", ""),
    "media_errors": ("media errors", ""),
    "reallocated_sectors": ("reallocated sectors", ""),
    "pending_sectors": ("pending sectors", ""),
    "crc_errors": ("CRC errors", ""),
    "error_log_entries": ("error-log entries", ""),
    "temperature_c": ("temperature", "C"),
    "temperature_limit_c": ("temperature limit", "C"),
    "throttle_events": ("throttle events", ""),
    "power_on_hours": ("power-on time", "h"),
    "power_cycles": ("power cycles", ""),
    "unsafe_shutdowns": ("unsafe shutdowns", ""),
}


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="the output of `smartctl --json` or `nvme smart-log -o json`, or an OCP C0h log",
    )
    parser.add_argument("--drive", action="append", help="a serial number, a device path, or sim:PROFILE")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--attribute-table",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="your own vendor table for SATA attributes; may be repeated",
    )
    options.declare(parser.add_argument, "--transport")


def _read_drive(name: str, transport: str | None, tables: Sequence[Path]) -> DriveHealth:
    # Slow to load, and a file needs none of it.
    from ssdgate.access.open import open_channel
    from ssdgate.interfaces.open import open_interface

    channel = open_channel(name, transport)
    with closing(channel.backend):
        interface = open_interface(channel, tables)
        drive, health = interface.identity, interface.health("now")
    return DriveHealth(health, drive.model, drive.serial, drive.firmware, drive.simulated)


def _read(arguments: argparse.Namespace) -> DriveHealth:
    drives, tables = arguments.drive or [], arguments.attribute_table
    if len(drives) + (arguments.file is not None) != 1:
        raise Refused("name one thing to judge: a FILE, or --drive DRIVE (`ssdgate drives` lists them).")
    vendors.load(tables)  # a broken table is refused even where this drive needs none
    if drives:
        return _read_drive(drives[0], arguments.ssdgate_transport, tables)
    if arguments.ssdgate_transport:
        raise Refused("--transport has no effect on a file. Leave it out, or use --drive.")
    return saved_reports.read(arguments.file, tables)


def _print(reading: DriveHealth, source: str) -> None:
    console, health = open_console(), reading.health
    facts = [reading.model or source]
    facts += [f"serial {reading.serial}"] if reading.serial else []
    facts += [f"firmware {reading.firmware}"] if reading.firmware else []
    say(console, one_line(", ".join(facts)) + (" (simulated)" if reading.simulated else ""), "bold")
    unknown = []
    for field, (label, unit) in _SHOWN.items():
        if (value := getattr(health, field)) is None:
            unknown.append(label)
        else:
            say(console, f"  {label:<21}{show(value, unit)}")
    if unknown:
        say(console, f"  {'unknown':<21}{', '.join(unknown)}", "dim")
    for finding in findings(health):
        kind = "fail" if finding.fails else "note"
        say(console, one_line(f"{kind}: {finding.text}"), STYLES.get(kind, ""))
    outcome = verdict(health)
    why = ": it has no status, media errors or pending sectors to judge" if outcome == "inconclusive" else ""
    say(console, f"verdict: {outcome}{why}", STYLES[outcome])


def execute(arguments: argparse.Namespace) -> int:
    reading = _read(arguments)
    outcome = verdict(reading.health)
    if arguments.json:
        identity = asdict(reading)
        health = identity.pop("health")
        found = [asdict(finding) for finding in findings(reading.health)]
        answer = {"format": 1, "verdict": outcome, **identity, **health, "findings": found}
        print(json.dumps(answer, indent=1))
    else:
        _print(reading, str(arguments.file or arguments.drive[0]))
    return EXIT_CODES[outcome]
