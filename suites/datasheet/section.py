"""The report's table of claims."""

from pathlib import Path

from ssdgate import show
from ssdgate.extend import RunRecord, render

_CLAIM = "datasheet::test_claim[claim="


def claims_table(record: RunRecord) -> str:
    rows = []
    for test in (test for test in record.tests if test.id.startswith(_CLAIM)):
        name = test.id.removeprefix(_CLAIM).removesuffix("]")
        for check in (check for check in test.checks if check.name.startswith("datasheet.")):
            sign, margin = 1 if check.op == ">=" else -1, ""
            if check.value is not None and check.limit:
                margin = f"{sign * (check.value / check.limit - 1) * 100:+.1f} %"
            amounts = (show(check.limit, check.unit), show(check.value, check.unit), margin)
            result = {True: "pass", False: "fail", None: "inconclusive"}[check.passed]
            rows.append((test.drive, name, check.name.removeprefix("datasheet."), amounts, result))
    return (
        render(Path(__file__).with_suffix(".html"), rows=rows, is_lot=len(record.drives) > 1) if rows else ""
    )
