"""Drives, checks and remarks in words, for every kind of report."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from ssdgate import suite
from ssdgate.record.checks import CONDITIONS, describe
from ssdgate.record.model import Check, DriveResult, RunRecord, TestResult
from ssdgate.report.shortened import shortened
from ssdgate.text import one_line
from ssdgate.units import show

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")
_MOST_LISTED = 20
_PACED = "The host set the pace, so stall checks passed on a drive that was not fully loaded"

Remark = tuple[str | None, str]
"""The serial of the drive that it is about, if any, and its text."""


def grouped(pairs: Iterable[tuple[_Key, _Item]]) -> dict[_Key, list[_Item]]:
    groups: dict[_Key, list[_Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def is_lot(record: RunRecord) -> bool:
    return len(record.drives) > 1


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' if count != 1 else ''}"


def labels(drive: DriveResult) -> str:
    return ", ".join(f"{key}={value}" for key, value in drive.labels.items())


def describe_model(drive: DriveResult, *, firmware: bool = True) -> str:
    if drive.interface == "unknown":
        return "imported fio results, no drive named"
    parts = [drive.model or "unidentified"]
    if firmware:
        parts.append(f"firmware {drive.firmware or 'unknown'}")
    parts.append("NVMe" if drive.interface == "nvme" else "SATA")
    if drive.capacity_bytes:
        parts.append(show(drive.capacity_bytes, "B"))
    return f"{', '.join(parts)}{' (simulated)' if drive.simulated else ''}"


def describe_drive(drive: DriveResult) -> str:
    parts = (describe_model(drive), drive.host and f"host {drive.host}", labels(drive))
    return one_line(f"{drive.serial}: {'; '.join(filter(None, parts))}")


def name_drives(record: RunRecord, serials: Iterable[str]) -> str:
    """The shorter of two lists: those that are meant, or those that are not."""
    named, noun = dict.fromkeys(serials), "results" if record.imported else "drives"
    others = [drive.serial for drive in record.drives if drive.serial not in named]
    if not others:
        return f"all {len(named)} {noun}"
    return f"all {noun} but {', '.join(others)}" if 2 * len(others) < len(named) else ", ".join(named)


def with_requirement(name: str, requirement: str | None) -> str:
    return f"{name} ({requirement})" if requirement else name


def check_cells(check: Check) -> tuple[str, str, str, str]:
    name = with_requirement(check.name, check.requirement)
    result = {True: "pass", False: "fail", None: "inconclusive"}[check.passed]
    result = "waived" if check.waiver else "warning" if check.is_warning else result
    if check.op == "==":
        return name, CONDITIONS[check.passed], "", result
    return name, show(check.value, check.unit), f"{check.op} {show(check.limit, check.unit)}", result


def outcome(test: TestResult) -> str:
    return f"{test.outcome}, waived" if test.waived else test.outcome


def merged(record: RunRecord, found: Iterable[Remark]) -> list[str]:
    """In a lot each text comes once, with its drives."""
    if not is_lot(record):
        return [text for _, text in found]
    drives: dict[str, list[str]] = {}
    for serial, text in found:
        drives.setdefault(text, []).extend([serial] if serial else [])
    return [f"{text} (on {name_drives(record, own)})" if own else text for text, own in drives.items()]


def unsupported_together(tests: Iterable[TestResult]) -> list[list[TestResult]]:
    """Too many to list, such as the rules of the other interface."""
    alike = grouped(((it.drive, it.suite, it.reason), it) for it in tests if it.outcome == "unsupported")
    return [group for group in alike.values() if len(group) > _MOST_LISTED]


def _remarks(record: RunRecord) -> Iterator[Remark]:
    together = unsupported_together(record.tests)
    for first, *others in together:
        yield first.drive, f"Unsupported: {1 + len(others)} tests of {first.suite}: {first.reason}"
    told = {id(test) for group in together for test in group}
    for test in record.tests:
        if test.outcome == "unsupported" and id(test) not in told:
            yield test.drive, f"Unsupported: {test.id}: {test.reason}"
        yield from ((test.drive, line) for line in suite.ask(test.id, "remarks", test) or ())
        judged = any(workload.judged for workload in test.workloads)
        only_health = all(check.name.startswith("health.") for check in test.checks)
        if test.outcome == "pass" and judged and only_health:
            yield test.drive, f"No limit: {test.id} gave the gate no limit for its workload"
    for test_id, option in record.left_out.items():
        yield None, f"Left out: {test_id}: it needs {option}"
    for use in record.waivers:
        state = {True: "Waived", False: "Waiver no longer needed", None: "Waiver not exercised"}[use.needed]
        if use.needed is False and record.partial:
            state = "Waiver not needed by these tests"
        yield use.drive, f"{state}: {' in '.join(filter(None, (use.check, use.test)))}: {use.reason}"


def remarks(record: RunRecord) -> list[str]:
    return merged(record, _remarks(record))


def warnings(record: RunRecord) -> list[str]:
    """What is amiss with the bench, the method or an advisory check, whatever the verdict."""
    found = ((drive.serial, f"Warning: {each}") for drive in record.drives for each in drive.conditions)
    stand_ins = dict.fromkeys(
        (test.drive, f"Prepared by {test.erase_method}.")
        for test in record.tests
        if "standing in" in (test.erase_method or "")
    )
    paced = grouped(
        (test.drive, test.id)
        for test in record.tests
        if any(each.judged and each.host_paced for each in test.workloads)
        and any(check.passed and check.name.endswith("stall") for check in test.checks)
    )
    unloaded = (
        (
            drive,
            f"{_PACED}: {', '.join(ids)}.",
        )
        for drive, ids in paced.items()
    )
    advice = (
        (test.drive, f"Warning: {describe(check)}")
        for test in record.tests
        for check in test.checks
        if check.is_warning
    )
    return [*merged(record, [*found, *stand_ins, *unloaded, *advice]), *shortened(record)]


def not_run_together(tests: Iterable[TestResult]) -> Iterator[tuple[TestResult, str]]:
    """Each test with its name. Of those that did not run for one reason, the first stands for all."""
    groups: dict[object, list[TestResult]] = {}
    for number, test in enumerate(tests):
        key = (test.drive, test.reason, test.waived) if test.outcome == "not-run" else number
        groups.setdefault(key, []).append(test)
    for first, *others in groups.values():
        yield first, first.id + (f" and {len(others)} more" if others else "")


def interruptions(record: RunRecord) -> Iterator[str]:
    for each in record.interruptions:
        tests = merged(record, each.during.items())
        moment = f"during {'; '.join(tests)}" if tests else "between tests"
        yield f"Interrupted after {each.last_written}, {moment}; resumed {each.resumed}"
