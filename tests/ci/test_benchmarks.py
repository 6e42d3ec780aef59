"""A small case of each benchmark that needs no guest."""

import re

import pytest

from ci.bench import (
    checked_rate,
    comparison,
    data_faults,
    false_alarms,
    load_cost,
    lots,
    profiles,
    stress_cost,
    trend,
    witness_cost,
    writes,
)
from tests.ci.figures import number_after


def test_profiles():
    (line,) = profiles.measure(small=True)
    assert line.endswith("fail (stalls.max_trim_stall)")


@pytest.mark.parametrize(("check", "words"), [(None, "exited with 1"), ("stalls.max_latency", "but not")])
def test_profiles_raises_on_a_wrong_verdict_or_reason(check, words):
    cell = profiles.CELLS[-1]._replace(check=check)
    with pytest.raises(RuntimeError, match=words):
        profiles.run(cell, "stalls::test_file_copy_after_a_large_delete", ",capacity=8GB")


def test_comparison():
    alarms, catches = comparison.measure(small=True)
    assert alarms.startswith("false alarms: 0 of 1;")
    assert catches.startswith("catches of a 10 % loss: 1 of 1;")


def test_the_memory_of_a_lot_grows_about_as_its_drives_do():
    *_, ratios = lots.measure(small=True)
    assert number_after("times the time,", ratios) < 1.8  # for 3 drives against 2


def test_trend():
    flat, outlier, drift, step, *_, cost = trend.measure(small=True)
    assert [number_after("fail", line) for line in (flat, outlier, drift, step)] == [0, 0, 3, 3]
    assert cost.startswith("60 runs:")


def test_writes():
    (line,) = writes.measure(small=True)
    assert float(line.rpartition(" ")[2]) < 1


def test_data_faults():
    (line,) = data_faults.measure(small=True)
    assert "nvme 1 of 1, sata 1 of 1" in line and line.endswith("holds in 2 of 2")


def test_false_alarms():
    assert list(false_alarms.measure(small=True)) == ["false alarms: 0 of 1 seeds"]


def test_the_memory_of_a_sequence_follows_neither_capacity_nor_length():
    huge, long = stress_cost.measure(small=True)
    assert number_after("at 60 TB", huge) < 1.5 and number_after("the commands", long) < 1.5


def test_checked_rate():
    assert number_after("share of fio", "\n".join(checked_rate.measure(small=True))) > 0


def test_load_cost():
    *_, long_writes, random_writes = load_cost.measure(small=True)
    assert all(line.endswith("by 0.0%; 0 of 4096 repeat") for line in (long_writes, random_writes))


def test_witness_cost():
    (line,) = witness_cost.measure(small=True)
    assert re.fullmatch(r"loss of IOPS: \S+ %; 95 % interval \S+ to \S+ %", line)
