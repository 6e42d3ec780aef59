"""`ssdgate report`: builds a run's reports again, with other runs laid over its plots."""

import argparse
import os
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.record.folder import RESULT, write_atomically
from ssdgate.record.stored import StoredRun, open_run
from ssdgate.report import manifest, ocptv, page
from ssdgate.report.console import open_console, say
from ssdgate.report.summary import REPORT
from ssdgate.report.write import REPORTS, write_reports
from ssdgate.text import file_name, first_few, one_line

_MOST_NAMED_FILES = 5


def declare(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "exit codes: 0 written, whatever the run's verdict; 2 refused"
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="DIR",
        help="a run's folder; the report is about the last one, with the others laid over its plots",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"write the page there, instead of {', '.join(REPORTS)} in the last DIR",
    )
    parser.add_argument(
        "--ocptv",
        type=Path,
        metavar="FILE",
        help="write OCP Test and Validation output instead of the reports; a lot gets a file for each drive",
    )


def _baselines(run: StoredRun) -> list[StoredRun]:
    """Those that the run was compared with, where they are still to be found."""
    found = []
    for name in run.record.comparison.baselines if run.record.comparison else ():
        try:
            found.append(open_run(name))
        except (Refused, OSError):
            say(open_console(), f"The baseline {name} cannot be read, and is left out of the plots.")
    return found


def _some(items: list[str]) -> str:
    return one_line(first_few(items, _MOST_NAMED_FILES))


def _name_in(folder: Path, path: Path) -> str | None:
    inside = path.resolve().is_relative_to(folder.resolve())
    return path.resolve().relative_to(folder.resolve()).as_posix() if inside else None


def _discord(folder: Path, sums: manifest.Sums) -> str:
    """Empty if record and evidence are as the run left them."""
    found = [] if RESULT in sums else [f"{RESULT} is not listed"]
    found += manifest.mismatches(folder, sums, REPORTS)
    return f"{folder} does not match its {manifest.MANIFEST}: {_some(found)}." if found else ""


def _rebuild(run: StoredRun, others: list[StoredRun]) -> None:
    """New reports with new sums would vouch for a record or evidence that was changed."""
    sums = manifest.read(run.folder)
    if sums is not None and (discord := _discord(run.folder, sums)):
        raise Refused(f"{discord} Copy the run's folder again, or write a page elsewhere with --out.")
    write_reports(run, others, sums)
    console = open_console()
    if sums is None:
        say(console, f"The run had no {manifest.MANIFEST}. The new one lists its files as they are now.")
    elif added := [name for name in manifest.files(run.folder) if name not in sums and name not in REPORTS]:
        say(console, f"Added after the run, and left out of {manifest.MANIFEST}: {_some(added)}.")


def _write_page(out: Path, run: StoredRun, others: list[StoredRun]) -> None:
    for other in (each for each in others if each.folder.resolve() != run.folder.resolve()):
        if (name := _name_in(other.folder, out)) and name in (manifest.read(other.folder) or ()):
            raise Refused(f"--out {out} is a file of the run {other.folder}. Choose another --out.")
    sums, name = manifest.read(run.folder), _name_in(run.folder, out)
    discord = "" if sums is None else _discord(run.folder, sums)
    listed = name in (sums or ())
    if listed and (discord or name != REPORT):
        raise Refused(f"{discord} --out {out} is a file of the run. Choose another --out.".strip())
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, page.render(run, others, discord, out))
    if sums and listed:
        manifest.renew(run.folder, sums, [REPORT])
    if discord:
        say(open_console(), f"Warning: {discord}")


def _require_replaceable(path: Path) -> None:
    """Of the files in a run's folder, only an earlier export is."""
    in_a_run = any((folder / RESULT).is_file() for folder in path.parents)
    if path.exists() and not path.is_file():
        raise Refused(f"{path} is not a plain file. Choose another --ocptv.")
    if in_a_run and path.exists():
        with path.open("rb") as file:
            is_taken = file.read(len(ocptv.START)) != ocptv.START.encode()
    else:
        is_taken = in_a_run and path.name in (*REPORTS, manifest.MANIFEST)
    if is_taken:
        raise Refused(f"{path} is a file of a run. Choose another --ocptv.")


def _export(named: Path, run: StoredRun) -> None:
    drives, sums = run.record.drives, manifest.read(run.folder)
    if not drives:
        raise Refused(f"{run.folder} has no drive. Name another run.")
    if named.is_dir():
        raise Refused(f"--ocptv {named} is a folder. Name a file, such as {named / 'run.jsonl'}.")
    paths = [
        named.with_stem(f"{named.stem}-{file_name(it.serial)}") if drives[1:] else named for it in drives
    ]
    for path in paths:
        _require_replaceable(Path(os.path.realpath(path)))
    warnings = [discord] if sums is not None and (discord := _discord(run.folder, sums)) else []
    for path, drive in zip(paths, drives, strict=True):
        try:
            stream = ocptv.render(run, drive, warnings)
        except (ValueError, OverflowError):
            raise Refused(f"the times in {run.folder / RESULT} are damaged. Copy the run again.") from None
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(os.path.realpath(path)), stream)
        say(open_console(), one_line(f"OCP output: {path}"))
    for warning in warnings:
        say(open_console(), f"Warning: {warning}")


def execute(arguments: argparse.Namespace) -> int:
    out: Path | None = arguments.out
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise Refused(f"--out {out} is not the name of a page. End it with .html.")
    *others, run = (open_run(name, or_imported=not arguments.ocptv) for name in arguments.runs)
    if named := arguments.ocptv:
        if others and not out:
            raise Refused("--ocptv exports one run. Give one DIR.")
        try:
            _export(named, run)
        except OSError as error:
            raise Refused(f"cannot write to {named}: {error.strerror}. Choose another --ocptv.") from None
        if not out:
            return 0
    others = others or _baselines(run)
    try:
        if out:
            _write_page(out, run, others)
        else:
            _rebuild(run, others)
    except OSError as error:
        place = out or run.folder
        raise Refused(f"cannot write to {place}: {error.strerror}. Choose another --out.") from None
    say(open_console(), f"Report: {out or run.folder / REPORT}")
    return 0
