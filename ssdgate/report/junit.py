"""junit.xml, from the record."""

from xml.etree import ElementTree

from ssdgate.record.model import RunComparison, RunRecord, TestResult
from ssdgate.report.changes import describe_change, notable
from ssdgate.text import printable


def _element(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {k: printable(str(v)) for k, v in attributes.items()})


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
        values += [
            (f"{check.name}.{part}", getattr(check, part)) for part in ("value", "op", "limit", "unit")
        ]
    _properties(case, values)
    if tag := _tag(test):
        first_line = test.reason.partition("\n")[0]
        _element(case, tag, type=test.outcome, message=first_line).text = printable(test.reason)


def _comparison_case(comparison: RunComparison, serial: str) -> TestResult:
    lines = [f"{each.outcome}: {each.test}: {describe_change(each)}" for each in notable(comparison)]
    reason = "\n".join([comparison.reason, *lines, *comparison.warnings])
    return TestResult(
        id="comparison", suite="ssdgate", drive=serial, outcome=comparison.verdict, reason=reason
    )


def render(record: RunRecord) -> str:
    root = ElementTree.Element("testsuites", name="ssdgate")
    for drive in record.drives:
        suite = _element(root, "testsuite", name=drive.serial, timestamp=record.started)
        _properties(suite, [*drive.model_dump(exclude={"capabilities"}).items(), ("seed", record.seed)])
        for test in record.tests:
            if test.drive == drive.serial:
                _add_case(suite, test)
        if record.comparison:
            _add_case(suite, _comparison_case(record.comparison, drive.serial))
        verdict = TestResult(id="verdict", suite="ssdgate", drive=drive.serial, outcome=drive.verdict)
        if (tag := _tag(verdict)) and suite.find(f"testcase/{tag}") is None:
            _add_case(suite, verdict.model_copy(update={"reason": record.reason}))
        counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
        suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
