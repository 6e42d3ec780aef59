"""junit.xml, from the record."""

from xml.etree import ElementTree

from ssdgate.record.model import DriveResult, RunComparison, RunRecord, TestResult
from ssdgate.record.verdict import against_baseline, decide
from ssdgate.report.changes import describe_change, notable, tally
from ssdgate.report.wording import is_lot
from ssdgate.text import one_line, printable


def _text(value: object) -> str:
    """A lot has 100,000 attributes, and next to none needs a look at each character."""
    text = str(value)
    return text if text.isprintable() else one_line(text)


def _element(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {k: _text(v) for k, v in attributes.items()})


def _properties(parent: ElementTree.Element, values: list[tuple[str, object]]) -> None:
    properties = _element(parent, "properties")
    for name, value in values:
        _element(properties, "property", name=name, value="null" if value is None else value)


def _tag(test: TestResult) -> str | None:
    """An inconclusive test is an error: CI systems show a skip as green."""
    if test.outcome == "unsupported" or test.waived:
        return "skipped"
    return {"pass": None, "fail": "failure"}.get(test.outcome, "error")


def _add_case(suite: ElementTree.Element, test: TestResult) -> None:
    case = _element(suite, "testcase", classname=f"{test.drive}.{test.suite}", name=test.id)
    case.set("time", f"{test.duration_s or 0:.3f}")
    values: list[tuple[str, object]] = [("outcome", test.outcome)]
    for check in test.checks:
        for part in ("value", "op", "limit", "unit"):
            values.append((f"{check.name}.{part}", getattr(check, part)))
        if check.requirement:
            values.append((f"{check.name}.requirement", check.requirement))
    _properties(case, values)
    if tag := _tag(test):
        first_line = test.reason.partition("\n")[0]
        _element(case, tag, type=test.outcome, message=first_line).text = printable(test.reason)


def _facts(drive: DriveResult) -> list[tuple[str, object]]:
    left_out = {"capabilities", "host", "labels", "bench", "conditions", "identify", "health"}
    facts = drive.model_dump(exclude=left_out)
    facts |= {"host": drive.host} if drive.host else {}
    facts |= {f"condition.{each.name}": str(each) for each in drive.conditions}
    return [*facts.items(), *((f"label.{key}", value) for key, value in drive.labels.items())]


def _comparison_case(comparison: RunComparison, serial: str) -> TestResult:
    """The comparison's own reason may name another drive of the lot."""
    changes = [change for change in comparison.changes if change.drive in (None, serial)]
    own = comparison.model_copy(update={"changes": changes})
    headline = comparison.reason if changes == comparison.changes else f"against the baseline: {tally(own)}"
    lines = [f"{each.outcome}: {each.test}: {describe_change(each)}" for each in notable(own)]
    return TestResult(
        id="comparison",
        suite="ssdgate",
        drive=serial,
        outcome=against_baseline(comparison, serial),
        reason="\n".join([headline, *lines, *comparison.warnings]),
    )


def render(record: RunRecord) -> str:
    root = ElementTree.Element("testsuites", name="ssdgate")
    for drive in record.drives:
        suite = _element(root, "testsuite", name=drive.serial, timestamp=record.started)
        _properties(suite, [*_facts(drive), ("seed", record.seed)])
        tests = [test for test in record.tests if test.drive == drive.serial]
        for test in tests:
            _add_case(suite, test)
        if record.comparison:
            _add_case(suite, _comparison_case(record.comparison, drive.serial))
        verdict = TestResult(id="verdict", suite="ssdgate", drive=drive.serial, outcome=drive.verdict)
        if (tag := _tag(verdict)) and suite.find(f"testcase/{tag}") is None:
            # The reason of a lot may be about another drive.
            verdict.reason = decide(tests, finished=record.finished)[1] if is_lot(record) else record.reason
            _add_case(suite, verdict)
        counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
