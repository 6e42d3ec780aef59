"""`ssdgate report`: builds a run's reports again, with other runs laid over its plots."""

import argparse
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.record.folder import write_atomically
from ssdgate.record.stored import StoredRun, open_run
from ssdgate.report import page
from ssdgate.report.console import open_console, say
from ssdgate.report.files import SUMMARY, write_reports
from ssdgate.report.summary import REPORT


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
        help=f"write the page there, instead of {REPORT} and {SUMMARY} in the last DIR",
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


def execute(arguments: argparse.Namespace) -> int:
    out: Path | None = arguments.out
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise Refused(f"--out {out} is not the name of a page. End it with .html.")
    *others, run = (open_run(name) for name in arguments.runs)
    others = others or _baselines(run)
    try:
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(out, page.render(run, others))
        else:
            write_reports(run, others)
    except OSError as error:
        raise Refused(
            f"cannot write to {out or run.folder}: {error.strerror}. Choose another --out."
        ) from None
    say(open_console(), f"Report: {out or run.folder / REPORT}")
    return 0
