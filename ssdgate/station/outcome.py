"""From all that went wrong in a test to its one outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ssdgate.errors import DriveFailure, NotRun, SsdgateError, Unsupported
from ssdgate.policy.model import Plan
from ssdgate.record.checks import describe
from ssdgate.record.model import Check, Outcome, TestResult

_WORST_FIRST: tuple[Outcome, ...] = ("fail", "inconclusive", "not-run", "unsupported")


@dataclass(frozen=True)
class Finding:
    outcome: Outcome
    reason: str
    capability: str | None = None


def finding_of(error: SsdgateError) -> Finding:
    if isinstance(error, Unsupported):
        return Finding("unsupported", str(error), error.capability)
    if isinstance(error, NotRun):
        return Finding("not-run", str(error))
    return Finding("fail" if isinstance(error, DriveFailure) else "inconclusive", str(error))


def findings_of_checks(checks: Iterable[Check]) -> list[Finding]:
    unpassed = (check for check in checks if not check.passed)
    return [
        Finding("fail" if check.passed is False else "inconclusive", describe(check)) for check in unpassed
    ]


def settle_outcome(result: TestResult, findings: Sequence[Finding], plan: Plan) -> None:
    required = [
        Finding("fail", f"{finding.reason}, which the policy requires")
        if finding.capability in plan.require
        else finding
        for finding in findings
    ]
    ranked = sorted(required, key=lambda finding: _WORST_FIRST.index(finding.outcome))
    result.outcome = ranked[0].outcome if ranked else "pass"
    result.reason = "\n".join(dict.fromkeys(finding.reason for finding in ranked))
    names = {result.suite, result.id, result.id.partition("[")[0]}
    result.excused = result.outcome == "not-run" and not names.isdisjoint(plan.may_not_run)
