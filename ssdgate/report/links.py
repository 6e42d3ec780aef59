"""The links inside the page: from a finding to its plot and its test, and the list of contents."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from ssdgate.comparison.values import by_name
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.report.lot_page import Plots
from ssdgate.report.plots import Plotted

_HEADING = re.compile(r'<section id="([\w-]+)"[^>]*>\s*(?:<div class="heading">\s*)?<h2>([^<]+)')


@dataclass(frozen=True)
class Link:
    target: str
    """The id of an element."""
    drive: str
    test: str
    position: int | None = None
    """Of the switch in that section."""


def contents(html: str) -> list[tuple[str, str]]:
    """The id and the heading of each section, also of a plugin's. The heading is still escaped."""
    return [(name, heading.strip().rstrip(":")) for name, heading in _HEADING.findall(html)]


def _fitness(plotted: Plotted, name: str, value: float | None) -> tuple[float, ...]:
    """The plot that was made for a check, or the workload that has its value, or else the worst."""
    if not (workload := plotted.workload):
        return (2 if plotted.check == name else -1,)
    metrics = workload.metrics
    has_value = bool(value) and any(math.isclose(value or 0, each) for each in by_name(metrics).values())
    return has_value, workload.judged, metrics.max_stall_s or 0, -(metrics.min_iops or 0)


class Links:
    """`drive` is None where a comparison does not name one."""

    def __init__(self, record: RunRecord, plots: Plots, sections: Mapping[str, str]) -> None:
        self._plots = plots
        self._sections = {name: found[0][0] for name, html in sections.items() if (found := contents(html))}
        self._tests: dict[tuple[str | None, str], tuple[int, TestResult]] = {}
        for at, test in enumerate(record.tests):
            self._tests[test.drive, test.id] = at, test
            self._tests[test.drive, f"{test.id} on {test.drive}"] = at, test  # as a lot's comparison names it
            self._tests.setdefault((None, test.id), (at, test))

    def test(self, drive: str | None, test_id: str) -> Link | None:
        found = self._tests.get((drive, test_id))
        return found and Link(f"test-{found[0]}", found[1].drive, found[1].id)

    def plot(
        self, drive: str | None, test_id: str, name: str = "", value: float | None = None
    ) -> Link | None:
        """To the plot that shows the check or the metric `name`. None for a test that ran no workload."""
        if not (found := self._tests.get((drive, test_id))):
            return None
        test, test_id = found[1], found[1].id
        own = self._plots.of_tests.get((test.drive, test_id), [])
        section = self._sections.get(test_id.partition("::")[0])
        if test.suite_data and section and not (own and "stall" in name):
            return Link(section, test.drive, test_id)
        if not name.startswith("health.") and any(it.name == name and not it.unit for it in test.checks):
            # The preconditioning says nothing of wrong data.
            own = [each for each in own if each.workload and each.workload.judged]
        if not own:
            return None
        best = max(reversed(own), key=lambda each: _fitness(each, name, value))
        positions = list(self._plots.sections[best.section.name].positions)
        return Link(best.section.name, test.drive, test_id, positions.index(best.position))
