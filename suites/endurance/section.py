"""The wear of each drive, in the report's summary."""

from pathlib import Path

from ssdgate import show
from ssdgate.extend import RunRecord, TestResult, render

_AT_REST = {True: "intact", False: "damaged", None: "not checked"}


def _cells(test: TestResult) -> tuple[str, str, str]:
    """What was written and the wear that it used, their ratio, and the data at rest."""
    checks = {check.name.removeprefix("endurance."): check for check in test.checks}
    ratio, at_rest = checks.get("max_wear_ratio"), checks.get("data_at_rest_survives")
    wear = ratio.detail if ratio else test.reason or "The policy sets no limit for the wear."
    judged = f"{show(ratio.value, '')}, limit {show(ratio.limit, '')}" if ratio else ""
    return wear, judged, _AT_REST[at_rest.passed if at_rest else None]


def html(record: RunRecord) -> str:
    rating = record.setting("endurance.rated_tbw")
    return render(
        Path(__file__).with_suffix(".html"),
        rows=[(test, _cells(test)) for test in record.tests if test.id.startswith("endurance::")],
        rating=rating and show(rating, "B"),
        drive_writes=show(record.setting("endurance.assumed_drive_writes"), ""),
        workload=record.setting("endurance.workload") or "sequential",
    )
