"""The reports that a run leaves beside its record."""

from collections.abc import Sequence

from ssdgate.record.folder import write_atomically
from ssdgate.record.stored import StoredRun
from ssdgate.report import markdown, page
from ssdgate.report.summary import REPORT

SUMMARY = "summary.md"


def write_reports(run: StoredRun, baselines: Sequence[StoredRun] = ()) -> None:
    """report.html and summary.md. May raise OSError."""
    write_atomically(run.folder / SUMMARY, markdown.render(run.record))
    write_atomically(run.folder / REPORT, page.render(run, baselines))
