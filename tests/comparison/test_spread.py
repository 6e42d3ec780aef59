"""The spread of a lot, and its outliers."""

import io
import math
from pathlib import Path

import pytest

from ssdgate.comparison.spread import lot_of
from ssdgate.record.checks import judge
from ssdgate.record.model import Figure, Metrics
from ssdgate.report import markdown
from ssdgate.report.console import open_console
from ssdgate.report.summary import print_summary
from tests.report.made_up import bare, lot, result, trace


def figure(value: float | None, name: str = "a.rate", unit: str = "IOPS") -> Figure:
    return Figure(name=name, value=value, op=">=", unit=unit)


@pytest.mark.parametrize(
    ("name", "unit", "values", "outliers"),
    [
        ("a.rate", "IOPS", [1000, 1000, 1000, 1000, 901], []),
        ("a.rate", "IOPS", [1000, 1000, 1000, 1000, 899], [899]),
        ("a.rate", "IOPS", [1000, 1000, 1000, 0], []),
        # Median 1,000 and median deviation 100: the bound is 518.9 away.
        ("a.rate", "IOPS", [900, 900, 1000, 1100, 1518], []),
        ("a.rate", "IOPS", [900, 900, 1000, 1100, 1519], [1519]),
        ("a.rate", "IOPS", [0, 5, 990, 1000, 1010, 1020], [0, 5]),
        ("a.max_stall", "s", [0, 0, 0, 0.06, 0.11], [0.11]),
        ("a.max_latency", "s", [0.001, 0.001, 0.001, 0.009, 0.012], [0.012]),
        ("a.max_latency", "s", [1, 1, 1, 1.4, 1.6], [1.6]),
        ("a.latency", "s", [8e-5, 8e-5, 8e-5, 8.1e-5, 16e-5], [16e-5]),
        ("a.wear", "%", [0, 0, 0, 1, 2], [2]),
        ("a.heat", "C", [30, 30, 30, 35, 36], [36]),
    ],
)
def test_the_outlier_rule(tmp_path: Path, name: str, unit: str, values: list, outliers: list) -> None:
    record = lot(tmp_path, [[bare(figures=[figure(value, name, unit)])] for value in values]).record
    [spread] = lot_of(record).spreads
    assert [(each.drive, each.value) for each in spread.outliers] == [
        (f"D{values.index(value):02}", value) for value in outliers
    ]
    assert record.verdict == "pass"


def test_what_was_not_measured_does_not_count(tmp_path: Path) -> None:
    tests = [bare(figures=[figure(value)]) for value in (10, 20, 60, 70, None, math.nan)]
    tests += [bare(outcome=outcome, figures=[figure(1)]) for outcome in ("inconclusive", "not-run")]
    paced = result(tmp_path, "a::b", {"writes": trace([1])})
    paced.workloads[0].host_paced, paced.checks[0].passed, paced.figures = True, None, [figure(1)]
    [spread] = lot_of(lot(tmp_path, [[test] for test in (*tests, paced)]).record).spreads
    assert (spread.count, spread.min, spread.median, spread.max) == (4, 10, 40, 70)


def test_each_value_comes_once(tmp_path: Path) -> None:
    checks = [judge("a.min_iops", value, ">=", 1, "IOPS") for value in (5, 6)]
    test = bare(
        checks=[*checks, judge("a.errors", 0, "<=", 0, "")],
        metrics=Metrics(min_iops=5, mean_bytes_per_s=7, latency_percentiles_s={"99": 0.1}),
    )
    assert [(each.name, each.unit) for each in lot_of(lot(tmp_path, [[test]] * 2).record).spreads] == [
        ("a.min_iops", "IOPS"),
        ("a.min_iops #2", "IOPS"),
        ("mean_bytes_per_s", "B/s"),
        ("p99_latency_s", "s"),
    ]


@pytest.mark.parametrize(("other", "count"), [("1.0", 0), (None, 0), ("1.1", 1)])
def test_a_lot_with_two_firmware_revisions_is_said(tmp_path, other, count):
    record = lot(tmp_path, [[bare()]] * 3).record
    record.drives[1].firmware = other
    print_summary(open_console(stream := io.StringIO()), record, tmp_path)
    warning = "the lot has 2 firmware revisions, and its spread mixes them: 1.0 on D00, D02; 1.1 on D01"
    assert lot_of(record).warnings == [warning] * count
    assert [said.count(warning) for said in (stream.getvalue(), markdown.render(record))] == [count] * 2
