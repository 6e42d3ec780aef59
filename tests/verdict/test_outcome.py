from dataclasses import replace

import pytest

from ssdgate.errors import BenchError, DriveFailure, DriveLost, NotRun, Unsupported
from ssdgate.policy.load import load
from ssdgate.policy.tables import Plan
from ssdgate.policy.waivers import Waiver
from ssdgate.record.checks import judge
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.verdict.outcome import finding_of, findings_of_checks, settle_outcome, use_of, waivers_for

WHOSE = {"model": "M", "firmware": "1.0", "reason": "known"}
OF_CHECK, OF_TEST = Waiver(**WHOSE, check="stalls.max_stall"), Waiver(**WHOSE, test="suite::test_it")


def stall(value, name="stalls.max_stall"):
    return judge(name, value, "<=", 1, "")


def settled(*problems, waivers=(), require=(), may_not_run=(), drive="S1", parameters="a"):
    checks = [each for each in problems if not isinstance(each, Exception)]
    result = TestResult(id=f"suite::test_it[{parameters}]", suite="suite", drive=drive, checks=checks)
    findings = [finding_of(each) for each in problems if isinstance(each, Exception)]
    plan = Plan(require=list(require), may_not_run=list(may_not_run), include=[])
    settle_outcome(result, findings + findings_of_checks(result.checks), plan, waivers)
    return result


def test_the_worst_finding_decides_and_leads_the_reason():
    problems = [Unsupported("trim"), NotRun("no switch"), BenchError("no fio"), DriveFailure("wrong")]
    outcomes = [settled(*problems[:count]).outcome for count in range(5)]
    assert outcomes == ["pass", "unsupported", "not-run", "inconclusive", "fail"]
    assert (
        settled(*problems, problems[1]).reason == "wrong\nno fio\nno switch\nthe drive does not support trim"
    )


@pytest.mark.parametrize(
    ("problems", "more", "outcome", "waived", "reason"),
    [
        ([stall(1)], {}, "pass", False, ""),
        ([stall(2)], {}, "fail", False, "stalls.max_stall: 2, limit 1."),
        ([stall(None)], {}, "inconclusive", False, "not measured"),
        ([Unsupported("trim")], {"require": ["trim"]}, "fail", False, "trim, which the policy requires"),
        ([Unsupported("trim")], {"require": ["fua"]}, "unsupported", False, "trim"),
        ([stall(2)], {"waivers": [OF_CHECK]}, "fail", True, "limit 1. (waived: known)"),
        ([stall(2), stall(2, "other")], {"waivers": [OF_CHECK]}, "fail", False, "other"),
        ([stall(2), BenchError("no fio")], {"waivers": [OF_TEST]}, "inconclusive", False, "no fio"),
        ([stall(None)], {"waivers": [OF_CHECK]}, "inconclusive", False, "not measured"),
        ([DriveFailure("wrong")], {"waivers": [OF_CHECK]}, "fail", False, "wrong"),
        ([DriveFailure("wrong")], {"waivers": [OF_TEST]}, "fail", True, "wrong (waived: known)"),
        ([DriveLost("hung")], {"waivers": [OF_TEST]}, "fail", False, "hung"),
        *(
            ([NotRun("no switch")], {"may_not_run": [name]}, "not-run", name != "other", "no switch")
            for name in ("suite", "suite::test_it", "suite::test_it[a]", "other")
        ),
        ([BenchError("no fio")], {"may_not_run": ["suite"]}, "inconclusive", False, "no fio"),
    ],
)
def test_what_a_policy_can_and_cannot_let_pass(problems, more, outcome, waived, reason):
    result = settled(*problems, **more)
    assert (result.outcome, result.waived) == (outcome, waived)
    assert reason in result.reason


def test_a_waived_check_carries_its_reason():
    result = settled(stall(2), stall(3), stall(2, "other"), waivers=[OF_CHECK])
    assert ([check.waiver for check in result.checks], result.waivers) == (
        ["known", "known", None],
        ["known"],
    )


@pytest.mark.parametrize("waiver", [OF_CHECK, OF_TEST], ids=["check", "test"])
@pytest.mark.parametrize(
    ("values", "needed"), [([], None), ([1], False), ([1, 2], True), ([1, None], None), ([None, 2], True)]
)
def test_whether_a_waiver_is_still_needed(waiver, values, needed):
    tests = [*(settled(stall(value)) for value in values), settled(Unsupported("trim"))]
    use = use_of(waiver, "S1", [*tests, settled(stall(2), drive="S2")])
    assert (use.needed, use.drive, use.check, use.test) == (needed, "S1", waiver.check, waiver.test)


@pytest.mark.parametrize(("model", "firmware", "count"), [("M", "1.0", 1), ("M", "1.1", 0), (None, "1.0", 0)])
def test_a_waiver_is_for_one_model_and_firmware(model, firmware, count):
    drive = DriveResult(
        serial="S", namespace=1, interface="nvme", simulated=True, model=model, firmware=firmware
    )
    assert len(waivers_for(load().model_copy(update={"waiver": [OF_TEST]}), drive)) == count


def test_a_waiver_of_one_check_in_one_test_is_needed_by_that_test():
    waiver = Waiver(**WHOSE, check=OF_CHECK.check, test=OF_TEST.test)
    assert use_of(waiver, "S1", [settled(stall(2))]).needed


def test_a_test_may_not_run_whatever_its_parameters_hold():
    assert settled(NotRun("no switch"), may_not_run=["suite::test_it"], parameters="a[0]").waived


@pytest.mark.parametrize(
    "name",
    [
        "max_new_media_errors",
        "max_lost_spare_percent",
        "counters_never_fall",
        "critical_warnings",
        "self_test",
    ],
)
@pytest.mark.parametrize("pattern", [None, "*", "health.*", "health.{}"])
def test_a_check_around_every_test_is_waived_only_by_name(name, pattern):
    waiver = Waiver(**WHOSE, test="suite::*", check=pattern and pattern.format(name))
    result = settled(stall(2, f"health.{name}"), waivers=[waiver])
    assert result.waived == (name == "self_test" or pattern not in (None, "*"))
    assert use_of(waiver, "S1", [result]).needed is (result.waived or None)


def test_a_failed_preparation_is_told_once_and_not_waived():
    result, raised = settled(), finding_of(DriveFailure("the erase failed"))
    settle_outcome(result, [raised, replace(raised, waivable=False)], load().plan, [OF_TEST])
    assert (result.outcome, result.reason) == ("fail", "the erase failed")
    assert (result.waived, result.waivers, use_of(OF_TEST, "S1", [result]).needed) == (False, [], None)
