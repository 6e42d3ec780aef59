"""The reports that a run leaves beside its record."""

from collections.abc import Sequence

from ssdgate.record.stored import StoredRun


def write_reports(run: StoredRun, baselines: Sequence[StoredRun] = ()) -> None:
    """report.html and summary.md. May raise OSError."""
