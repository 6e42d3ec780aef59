"""Changes grouped by their cause, and the names of the baselines."""

import io

import pytest

from ssdgate.comparison.compare import compare
from ssdgate.record.model import Change, RunComparison
from ssdgate.report import markdown
from ssdgate.report.changes import baseline_names, by_cause, print_comparison
from ssdgate.report.console import open_console
from tests.comparison.made_up_runs import POLICY, Runs, flat, trace


def value(test, metric, before, now, detail="", outcome="regressed", drive="A"):
    unit = "IOPS" if metric.endswith("iops") else "s"
    amounts = {"baseline": before, "candidate": now, "change": (now - before) / before if before else None}
    return Change(test=test, drive=drive, metric=metric, unit=unit, outcome=outcome, detail=detail, **amounts)


def ending(test, detail, outcome="regressed"):
    amounts = dict.fromkeys(("baseline", "candidate", "change"))
    return Change(test=test, drive="A", metric="outcome", unit="", outcome=outcome, detail=detail, **amounts)


def comparison(*changes, **fields):
    return RunComparison(verdict="fail", reason="", changes=list(changes), **{"baselines": ["old"]} | fields)


def titles(*changes):
    return {group.title: len(group.changes) for group in by_cause(comparison(*changes))}


HITCH = [
    value("a", "min_iops", 20_000, 14_000),
    value("a", "max_latency_s", 0.005, 0.32),
    value("a", "max_recurring_stall_s", 0, 0.3, "a new recurring stall, every 20.0 s"),
    ending("b", "a new failure: stalls.max_recurring_stall, stalls.max_latency"),
    value("b", "max_recurring_stall_s", 0, 0.316),
    value("c", "writes #2: max_stall_s", 0, 0.31),
    value("d", "stalls.max_flush_time", 0.01, 0.3),
]
TITLE = "A recurring stall of up to 316 ms, every 20.0 s"


def test_one_stall_bug_is_one_cause_with_the_worst_change_first():
    (group,) = by_cause(comparison(*HITCH))
    assert (group.title, group.outcome) == (TITLE, "regressed")
    assert [HITCH.index(change) for change in group.changes] == [3, 4, 2, 1, 6, 5, 0]


@pytest.mark.parametrize(
    ("other", "title"),
    [
        (value("a", "mean_iops", 100, 90), "Throughput is down by up to 10 %"),
        (value("e", "max_stall_s", 0, 5), "A stall of up to 5.00 s"),
        (value("e", "max_stall_s", 0, 0.3, drive="B"), "A stall of up to 300 ms"),
        (value("e", "erase.max_time", 2, 9), "The slowest commands take up to 9.00 s"),
        (value("e", "p99_latency_s", 0.002, 0.003), "Latency is up by up to 50 %"),
        (value("a", "custom.boot", 1, 2), "custom.boot is worse"),
        (ending("a", "a new failure: integrity.mismatches"), "A new failure: integrity.mismatches"),
        (ending("a", "a new failure: it hung, at 3 s.\nMore."), "A new failure: it hung, at 3 s"),
    ],
)
def test_a_stall_does_not_explain_everything(other, title):
    assert titles(*HITCH, other) == {TITLE: len(HITCH), title: 1}


def test_the_worst_cause_comes_first():
    changes = [
        value("g", "mean_iops", 100, 200, outcome="improved"),
        ending("f", "the candidate did not run this test", "inconclusive"),
        ending("h", "a newly broken rule: x"),
        value("e", "mean_iops", 100, 90),
        value("i", "erase.max_time", 2, 9),
        *HITCH,
        ending("j", "a new failure: integrity.mismatches"),
        value("k", "mean_iops", 100, 100, outcome="unchanged"),
    ]
    assert "".join(group.changes[0].test for group in by_cause(comparison(*changes))) == "jbiehfg"


@pytest.mark.parametrize(("level", "causes"), [(18_000, 1), (12_000, 2)])
def test_a_loss_of_rate_belongs_to_a_stall_only_if_that_took_the_time(tmp_path, level, causes):
    run = Runs(tmp_path)
    old, new = run(trace()), run(trace(flat(level), stalls=[(at, 2) for at in range(10, 200, 20)]))
    old.record.drives[0].firmware = "1.01"
    found = new.record.comparison = compare([old], new, POLICY.compare)
    assert len(by_cause(found)) == causes
    title = "recurring stall of up to 2.00 s, every 20.0 s"
    assert found.reason.startswith(
        f"regressed against the baseline (firmware 1.01): a {title}, in consistency"
    )
    print_comparison(open_console(stream := io.StringIO()), found)
    for said in (stream.getvalue(), markdown.render(new.record)):
        assert said.index(f"firmware 1.01 ({old.folder})") < said.index(f"A {title}")


def test_baselines_are_named_by_firmware():
    firmware = {"a": ["1.0"], "b": ["1.1", "1.2"], "c": ["1.0"]}
    named = baseline_names(comparison(baselines=["a", "b", "c"], baseline_firmware=firmware))
    assert named == "firmware 1.0 (a, c); firmware 1.1 and 1.2 (b)"
    assert baseline_names(comparison(baselines=["a", "b"])) == "a, b"
