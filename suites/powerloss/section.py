"""What each drive kept through its power cuts, in the report's summary."""

from collections.abc import Sequence
from pathlib import Path

from ssdgate import show
from ssdgate.extend import RunRecord, TestResult, render

_PROMISES = {
    "flushed_data_survives": "Data that was flushed is still there",
    "acknowledged_data_survives": "With protection, or with no cache, every completed write is there",
    "unflushed_data_is_old_or_new": "Any other block has its old data or its new data, and never a mix",
    "data_at_rest_survives": "Data that was not being written is unchanged",
    "max_time_to_ready": "The drive is ready again in time, with a limit of {limit}",
    "max_uncounted_cuts": "The drive counts every cut",
}


def _promise(tests: Sequence[TestResult], name: str) -> tuple[str, str]:
    """The worst result of the tests that checked it, and its words."""
    checks = [check for test in tests for check in test.checks if check.name == f"powerloss.{name}"]
    if not checks:
        return "", "not checked"
    broken = [check for check in checks if check.passed is False]
    state = "pass" if all(check.passed for check in checks) else "inconclusive"
    if broken:
        state = "waived" if all(check.waiver for check in broken) else "fail"
    if checks[0].unit != "s":
        return state, state
    slowest = max(checks, key=lambda check: check.value or 0)
    return state, f"{state}, {show(slowest.value, 's')}"


def _counted_cuts(tests: Sequence[TestResult]) -> str:
    readings = [(test.health.before, test.health.after) for test in tests]
    counts = [
        after.unsafe_shutdowns - before.unsafe_shutdowns
        for before, after in readings
        if before and after and before.unsafe_shutdowns is not None and after.unsafe_shutdowns is not None
    ]
    return str(sum(counts)) if counts else "unknown"


def _column(tests: Sequence[TestResult]) -> list[tuple[str, str]]:
    """A test that a dead drive ended has no check, so the outcomes come first."""
    applicable = [test for test in tests if test.outcome != "unsupported"]
    outcomes = {"waived" if test.waived else test.outcome for test in applicable}
    worst = next(
        (each for each in ("fail", "inconclusive", "not-run", "waived", "pass") if each in outcomes), ""
    )
    passed = f"{sum(test.outcome == 'pass' for test in applicable)} of {len(applicable)}"
    return [(worst, passed), ("", _counted_cuts(tests)), *(_promise(tests, name) for name in _PROMISES)]


def html(record: RunRecord) -> str:
    by_drive: dict[str, list[TestResult]] = {}
    for test in (test for test in record.tests if test.id.startswith("powerloss::")):
        by_drive.setdefault(test.drive, []).append(test)
    limit = record.setting("powerloss.max_time_to_ready")
    promises = [each.format(limit=show(limit, "s") if limit else "none") for each in _PROMISES.values()]
    return render(
        Path(__file__).with_suffix(".html"),
        labels=["Tests that passed", "Cuts, as the drive counted them", *promises],
        columns=[(serial, _column(tests)) for serial, tests in by_drive.items()],
        off_time=show(record.setting("powerloss.off_time"), "s"),
        protected=record.setting("powerloss.protected"),
    )
