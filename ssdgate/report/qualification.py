"""What a customer reads: what was tested, on what and when, and what was not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from ssdgate import registry, suite
from ssdgate.record.model import DriveResult, RunRecord, TestResult
from ssdgate.report import details, lot
from ssdgate.report.wording import counted, grouped, is_lot, name_drives
from ssdgate.text import first_few
from ssdgate.units import show_clock

_MOST_FILES = 20
_TAKE_A_VALUE = ("-c", "-k", "-m", "-o", "-p", "--rootdir", "--deselect", "--ignore", "--ignore-glob")


@dataclass(frozen=True)
class SuiteCell:
    state: str
    passed: int
    applicable: int


def suites(record: RunRecord) -> list[suite.Suite]:
    """The built-in ones, and the plugins of this run."""
    names = [*registry.built_in("suites"), *(test.id.partition("::")[0] for test in record.tests)]
    found = filter(None, map(suite.of_test, dict.fromkeys(names)))
    return sorted(found, key=lambda each: (each.position, each.name))


def targets(record: RunRecord) -> list[str]:
    """The plans, suites, tests and files that the command line named."""
    plans = {entry.partition("::")[0] for each in suites(record) for entry in each.plans}
    known = plans | {test.id.partition("::")[0] for test in record.tests}
    words = record.invocation.pytest_words if record.invocation else []
    free = (word for before, word in pairwise(["", *words]) if before not in _TAKE_A_VALUE)
    named = [word for word in free if word.partition("::")[0] in known or (".py" in word and word[0] != "-")]
    return list(dict.fromkeys(named or (test.suite for test in record.tests)))


def plan(record: RunRecord) -> str:
    return ", ".join(targets(record)) or "none"


def _bench(record: RunRecord, drive: DriveResult) -> str:
    bench = drive.bench or record.bench
    named = {"host": drive.host} | {key: bench.get(key) for key in ("kernel", "link", "tools")}
    found = details.settings({key: value for key, value in named.items() if value})
    return ", ".join(f"{key.removeprefix('tools.')} {value}" for key, value in found) or "not recorded"


def facts(record: RunRecord) -> Iterator[tuple[str, str]]:
    def of_drives(name: str, texts: list[str]) -> Iterator[tuple[str, str]]:
        alike = grouped(zip(texts, (drive.serial for drive in record.drives), strict=True))
        for text, own in alike.items():
            yield name, f"{text} (on {name_drives(record, own)})" if len(alike) > 1 else text

    if record.imported:
        yield "Files", first_few(record.imported, _MOST_FILES)
        return
    yield from (("Product", kind) for kind in lot.kinds(record))
    yield from of_drives("Firmware", [drive.firmware or "unknown" for drive in record.drives])
    yield "Lot", lot.verdicts(record) if is_lot(record) else counted(len(record.drives), "drive")
    yield "Plan", f"{plan(record)}, with the limits of the policy {record.policy.get('name', 'unnamed')}"
    yield from of_drives("Bench", [_bench(record, drive) for drive in record.drives])
    yield "Started", record.started
    yield from (("Resumed", each.resumed) for each in record.interruptions)
    tests = record.invocation.test_times.values() if record.invocation else ()
    if ends := [each.ended for own in tests for each in own.values() if each.ended]:
        yield "Last test ended", re.sub(r"\.\d+Z$", "+00:00", max(ends))
    times = grouped((test.drive, test.duration_s or 0) for test in record.tests).values()
    yield "Time under test", show_clock(max(map(sum, times), default=0))


def _suite_cell(tests: list[TestResult]) -> SuiteCell:
    worst = min(tests, key=lot.rank)
    state: str = worst.outcome
    if any(test.waived for test in tests) and (worst.waived or state in ("pass", "unsupported")):
        state = "waived"
    applicable = sum(test.outcome != "unsupported" for test in tests)
    return SuiteCell(state, sum(test.outcome == "pass" for test in tests), applicable)


def suites_by_drives(record: RunRecord) -> dict[str, dict[str, SuiteCell]]:
    order = {each.name: at for at, each in enumerate(suites(record))}
    by_suite = grouped((test.suite, test) for test in record.tests)
    return {
        name: {serial: _suite_cell(own) for serial, own in grouped((it.drive, it) for it in tests).items()}
        for name, tests in sorted(by_suite.items(), key=lambda pair: order.get(pair[0], len(order)))
    }


def outside_the_run(record: RunRecord) -> Iterator[str]:
    """The suites that were not selected, and those of which only some tests were."""
    if record.imported:
        return
    selected = {name.partition("::")[0] for name in (*(test.id for test in record.tests), *record.left_out)}
    named, known = targets(record), suites(record)
    if absent := [each.name for each in known if each.name not in selected]:
        yield f"Suites outside this run: {', '.join(absent)}"

    def is_narrowed(each: suite.Suite) -> bool:
        entries = [entry for entry in each.plans if entry.partition("::")[0] in named]
        entries += [target for target in named if target.partition("::")[0] == each.name]
        return bool(entries) and all("::" in entry for entry in entries)

    if narrowed := [each.name for each in known if each.name in selected and is_narrowed(each)]:
        yield f"Suites of which only some tests were selected: {', '.join(narrowed)}"
