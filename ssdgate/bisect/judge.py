"""What the record of one run says about its image."""

from collections.abc import Collection

from ssdgate.bisect.model import Step
from ssdgate.record.model import FLASH_ID, Change, RunRecord, TestResult
from ssdgate.record.verdict import decide


def _why(test: TestResult) -> str:
    return f"{test.id}: {test.reason.partition(chr(10))[0]}"


def _what(change: Change) -> str:
    how = change.detail or (f"{change.change * 100:+.1f} %" if change.change else "")
    return f"{change.test}: {change.metric}" + (f" ({how})" if how else "")


def flash_of(record: RunRecord) -> TestResult:
    return next(test for test in record.tests if test.id == FLASH_ID)


def _judge_flash(step: Step, record: RunRecord, ran_already: bool) -> None:
    flash, drive = flash_of(record), record.drives[0]
    same = [update for update in flash.firmware_updates if update["before"] == update["after"]]
    # Where the revision stays, the run has only the drive's answer to go by.
    unanswered = not ran_already and any(not update["answered"] for update in same)
    if drive.firmware_sha256 and not unanswered:
        step.flash = "confirmed"
    else:
        step.flash = "unchanged" if same else "failed"
        unproven = f"the drive still reports {drive.firmware}, so it may not run this image"
        step.outcome, step.reason = "skipped", unproven if same else _why(flash)
    step.revision = drive.firmware if flash.firmware_updates or flash.health.after else None


def _judge_tests(step: Step, record: RunRecord, compares: bool, deciding: Collection[str]) -> None:
    # The flash begins under the old firmware, so its own checks say nothing certain about the new one.
    tests = [test for test in record.tests if test.id != FLASH_ID]
    changes = record.comparison.changes if record.comparison else []
    own_changes = [change for change in changes if change.test != FLASH_ID]

    def changed(outcome: str) -> dict[str, str]:
        found = (change for change in reversed(own_changes) if change.outcome == outcome)
        return {it.test: _what(it) for it in found}

    bad = {test: f"{words} has regressed" for test, words in changed("regressed").items()}
    bad |= {test.id: _why(test) for test in tests if test.outcome == "fail" and not test.waived}
    step.failed = [test.id for test in tests if test.id in bad]
    verdict, summary = decide(tests, finished=record.finished)
    doubts = [
        _why(test)
        for test in tests
        if test.outcome not in ("pass", "fail")
        and (test.id in deciding or not (test.waived or test.outcome == "unsupported"))
    ]
    doubts += [summary] if verdict != "pass" else []
    doubts += [f"{words} cannot be compared" for words in changed("inconclusive").values()]
    if compares and not own_changes:
        doubts.append(record.comparison.reason if record.comparison else "nothing was compared")
    if step.failed:
        step.outcome, step.reason = "bad", bad[step.failed[0]]
    else:
        step.outcome, step.reason = ("skipped", doubts[0]) if doubts else ("good", summary)


def judge(
    step: Step,
    record: RunRecord,
    *,
    ran_already: bool = False,
    compares: bool = False,
    deciding: Collection[str] = (),
) -> None:
    """Fills the step in. `deciding` are the tests that other images failed: a good one must answer those."""
    _judge_flash(step, record, ran_already)
    if step.flash == "confirmed" and step.flash_only:
        step.outcome, step.reason = "flashed", "no test was run"
    elif step.flash == "confirmed":
        _judge_tests(step, record, compares, deciding)
