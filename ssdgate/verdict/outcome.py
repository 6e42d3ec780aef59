"""From all that went wrong in a test to its one outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ssdgate.errors import DriveFailure, DriveLost, NotRun, SsdgateError, Unsupported
from ssdgate.policy.model import Policy
from ssdgate.policy.tables import Plan
from ssdgate.policy.waivers import Waiver
from ssdgate.record.checks import describe
from ssdgate.record.model import Check, DriveResult, Outcome, TestResult, WaiverUse

_WORST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "not-run", "unsupported")


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    reason: str
    capability: str | None = None
    check: Check | None = None
    waivable: bool = True


def finding_of(error: SsdgateError) -> Finding:
    if isinstance(error, Unsupported):
        return Finding("unsupported", str(error), error.capability)
    if isinstance(error, NotRun):
        return Finding("not-run", str(error))
    outcome: Outcome = "fail" if isinstance(error, DriveFailure) else "inconclusive"
    return Finding(outcome, str(error), waivable=not isinstance(error, DriveLost))


def findings_of_checks(checks: Iterable[Check]) -> list[Finding]:
    unpassed = (check for check in checks if not check.passed and not check.is_warning)
    return [
        Finding("fail" if check.passed is False else "inconclusive", describe(check), check=check)
        for check in unpassed
    ]


def _waiver_for(finding: Finding, test_id: str, waivers: Sequence[Waiver]) -> str | None:
    """Only a measured failure can be waived: no policy makes a drive pass that hung, or was not measured."""
    if finding.outcome != "fail" or not finding.waivable:
        return None
    check = finding.check.name if finding.check else None
    return next((waiver.reason for waiver in waivers if waiver.covers(test_id, check)), None)


def settle_outcome(
    result: TestResult, findings: Sequence[Finding], plan: Plan, waivers: Sequence[Waiver]
) -> None:
    standing, waived, reasons = [], [], []
    # One error can arrive by several ways, of which only one knows that it cannot be waived.
    unwaivable = {finding.reason for finding in findings if not finding.waivable}
    for finding in findings:
        finding = replace(finding, waivable=finding.reason not in unwaivable)
        if finding.capability in plan.require:
            finding = replace(finding, outcome="fail", reason=f"{finding.reason}, which the policy requires")
        if reason := _waiver_for(finding, result.id, waivers):
            waived.append(f"{finding.reason} (waived: {reason})")
            reasons.append(reason)
            if finding.check:
                finding.check.waiver = reason
        else:
            standing.append(finding)
    standing.sort(key=lambda finding: _WORST_FIRST.index(finding.outcome))
    result.outcome = standing[0].outcome if standing else "fail" if waived else "pass"
    result.reason = "\n".join(dict.fromkeys([*(finding.reason for finding in standing), *waived]))
    errors = (finding.reason for finding in standing if finding.outcome == "fail" and not finding.check)
    result.errors = list(dict.fromkeys(errors))
    result.waivers = list(dict.fromkeys(reasons))
    names = {result.suite, result.id, result.id.partition("[")[0]}
    may_not_run = result.outcome == "not-run" and not names.isdisjoint(plan.may_not_run)
    result.waived = may_not_run or bool(waived and not standing)


def waivers_for(policy: Policy, drive: DriveResult) -> list[Waiver]:
    return [each for each in policy.waiver if drive.model and each.is_for(drive.model, drive.firmware or "")]


def _passed(waiver: Waiver, test: TestResult) -> bool | None:
    """None also for a failure that the waiver does not cover."""
    broken = (check.name for check in test.checks if check.passed is False)
    needs_it = waiver.reason in test.waivers or any(waiver.covers(test.id, name) for name in broken)
    return {"pass": True, "fail": False if needs_it else None}.get(test.outcome)


def use_of(waiver: Waiver, serial: str, tests: Sequence[TestResult]) -> WaiverUse:
    own = [test for test in tests if test.drive == serial]
    if waiver.check is None:
        covered = (test for test in own if waiver.covers(test.id, None) and test.outcome != "unsupported")
        results = [_passed(waiver, test) for test in covered]
    else:
        results = [
            check.passed for test in own for check in test.checks if waiver.covers(test.id, check.name)
        ]
    needed = True if False in results else False if results and all(results) else None
    return WaiverUse(drive=serial, reason=waiver.reason, check=waiver.check, test=waiver.test, needed=needed)
