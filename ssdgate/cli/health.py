"""`ssdgate health`: judges SMART, from saved reports or from a drive. It writes nothing to a drive."""

import argparse
import json
import os
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ssdgate.errors import CommandFailed, Refused
from ssdgate.health import saved_reports, self_tests, vendors
from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import LABELS, Reading, Verdict
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.run import options
from ssdgate.text import one_line
from ssdgate.units import show

_CAUSES_SHOWN = 10


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="the text or JSON of `smartctl -x` or `nvme smart-log`, an OCP C0h log, a folder of such files, "
        "or - for standard input",
    )
    parser.add_argument("--drive", action="append", help="a serial number, a device path, or sim:PROFILE")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--csv", type=Path, metavar="FILE", help="also write a row for each report to this file"
    )
    parser.add_argument(
        "--attribute-table",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="your own vendor table for SATA attributes; may be repeated",
    )
    options.declare(parser.add_argument, "--transport")


def _read_drive(name: str, transport: str | None, tables: Sequence[Path]) -> Reading:
    # Slow to load, and a file needs none of it.
    from ssdgate.access.open import open_channel
    from ssdgate.interfaces.open import open_interface

    channel = open_channel(name, transport)
    with closing(channel.backend):
        interface = open_interface(channel, tables)
        drive, health, remarks = interface.identity, interface.health("now"), interface.health_remarks
        if "self-test" in interface.capabilities:
            with suppress(CommandFailed):  # a log that is refused is the `health` suite's to judge
                remarks = (*self_tests.of_drive(interface.self_test()), *remarks)
    return Reading(health, remarks, False, drive.model, drive.serial, drive.firmware, drive.simulated)


def _print(reading: Reading, source: str) -> None:
    console, health = open_console(), reading.health
    facts = [reading.model or source]
    facts += [f"serial {reading.serial}"] if reading.serial else []
    facts += [f"firmware {reading.firmware}"] if reading.firmware else []
    say(console, one_line(", ".join(facts)) + (" (simulated)" if reading.simulated else ""), "bold")
    unknown = []
    for field, (label, unit) in LABELS.items():
        if (value := getattr(health, field)) is None:
            unknown.append(label)
        else:
            say(console, f"  {label:<21}{show(value, unit)}")
    if unknown:
        say(console, f"  {'unknown':<21}{', '.join(unknown)}", "dim")
    for finding in reading.findings:
        kind = "fail" if finding.fails else "note"
        say(console, one_line(f"{kind}: {finding.text}"), STYLES.get(kind, ""))
    why = "it has no status, media errors or pending sectors to judge"
    if reading.is_partial:
        why = "the missing part could hold a failure. Paste the whole report"
    outcome = reading.verdict
    say(console, f"verdict: {outcome}{f': {why}' if outcome == 'inconclusive' else ''}", STYLES[outcome])


def _answer(reading: Reading) -> dict[str, Any]:
    identity = {name: getattr(reading, name) for name in ("model", "serial", "firmware", "simulated")}
    found = [asdict(finding) for finding in reading.findings]
    return {"verdict": reading.verdict, **identity, **asdict(reading.health), "findings": found}


def _row(path: Path, tables: Sequence[Path]) -> dict[str, Any]:
    try:
        return {"file": str(path), **_answer(saved_reports.read(path, tables)), "error": None}
    except Refused as error:
        empty = _answer(Reading(Health())) | {"verdict": "refused", "findings": []}
        return {"file": str(path), **empty, "error": str(error)}


def _write_csv(path: Path | None, rows: Sequence[dict[str, Any]]) -> None:
    if path:
        from ssdgate.report.health_table import render_csv

        try:
            path.write_text(render_csv(rows), encoding="utf-8", newline="")
        except OSError as error:
            raise Refused(f"cannot write {path}: {error.strerror}. Give --csv another path.") from None


def _judge_one(arguments: argparse.Namespace) -> Verdict:
    if arguments.drive:
        [source] = arguments.drive
        reading = _read_drive(source, arguments.ssdgate_transport, arguments.attribute_table)
    else:
        source, reading = (
            str(arguments.file[0]),
            saved_reports.read(arguments.file[0], arguments.attribute_table),
        )
    _write_csv(arguments.csv, [{"file": source, **_answer(reading), "error": None}])
    if arguments.json:
        print(json.dumps({"format": 1, **_answer(reading)}, indent=1))
    else:
        _print(reading, source)
    return reading.verdict


def _judge_several(arguments: argparse.Namespace) -> Verdict:
    from ssdgate.report.health_table import print_table

    rows = [
        _row(path, arguments.attribute_table) for path in saved_reports.listed(arguments.file, arguments.csv)
    ]
    verdicts = {row["verdict"] for row in rows}
    if verdicts == {"refused"}:
        causes = [one_line(row["error"]) for row in rows[:_CAUSES_SHOWN]]
        raise Refused("\n".join([f"none of the {len(rows)} files can be judged.", *causes]))
    outcome: Verdict = "fail" if "fail" in verdicts else "pass" if verdicts == {"pass"} else "inconclusive"
    _write_csv(arguments.csv, rows)
    if arguments.json:
        print(json.dumps({"format": 1, "verdict": outcome, "reports": rows}, indent=1))
    else:
        print_table(console := open_console(), rows)
        say(console, f"verdict: {outcome}", STYLES[outcome])
    return outcome


def execute(arguments: argparse.Namespace) -> int:
    drives, files, csv = arguments.drive or [], arguments.file, arguments.csv
    if len(drives) + bool(files) != 1:
        raise Refused("name one thing to judge: FILEs, or --drive DRIVE (`ssdgate drives` lists them).")
    vendors.load(arguments.attribute_table)  # a broken table is refused even where this drive needs none
    if files and arguments.ssdgate_transport:
        raise Refused("--transport has no effect on a file. Leave it out, or use --drive.")
    # `--csv *.txt` would write over the first report, and a device's name over a drive.
    is_other = csv and os.path.exists(csv) and not (csv.is_file() and csv.suffix.lower() == ".csv")
    if is_other or csv in (*files, Path("-")):
        raise Refused(f"--csv would write to {csv}. Give it a name of its own that ends in .csv.")
    is_several = len(files) > 1 or any(map(os.path.isdir, files))
    return EXIT_CODES[_judge_several(arguments) if is_several else _judge_one(arguments)]
