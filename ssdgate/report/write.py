"""The reports that a run leaves beside its record."""

from collections.abc import Callable, Sequence

from ssdgate.record.folder import write_atomically
from ssdgate.record.stored import StoredRun
from ssdgate.report import manifest, markdown, page, table
from ssdgate.report.summary import REPORT

SUMMARY = "summary.md"
TABLE = "results.csv"
REPORTS = (SUMMARY, TABLE, REPORT)


def write_reports(
    run: StoredRun, baselines: Sequence[StoredRun] = (), sums: manifest.Sums | None = None
) -> None:
    """Writes all that it can, the manifest last, and then raises the first error, such as an OSError.

    With the `sums` of an earlier manifest, every file but the reports keeps its sum.
    """
    renderers: dict[str, Callable[[], str]] = {
        SUMMARY: lambda: markdown.render(run.record),
        TABLE: lambda: table.render(run.record),
        REPORT: lambda: page.render(run, baselines),
    }
    errors: dict[str, Exception] = {}
    for name, render in renderers.items():
        try:
            write_atomically(run.folder / name, render())
        except Exception as error:
            errors[name] = error
    if sums is None:
        for path in (run.folder / name for name in (*errors, manifest.MANIFEST)):
            # One from before a resume would tell of another record.
            if path.is_file():
                path.unlink()
        manifest.write(run.folder)
    else:
        manifest.renew(run.folder, sums, (name for name in REPORTS if name not in errors))
    if errors:
        raise next(iter(errors.values()))
