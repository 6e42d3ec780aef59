"""Stalls planted in random traces come back, and random ones have no period."""

import random

import pytest

from ssdgate.analysis.period import find_recurrence

Stalls = list[tuple[float, float]]


def planted(rng, period, count=40, *, length=0.4, missed=0.0, jitter=0.0, drift=0.0) -> Stalls:
    stalls, at = [], rng.uniform(0, period)
    for _ in range(count):
        if rng.random() >= missed:
            stalls.append((at + rng.uniform(-jitter, jitter) * period, length * rng.uniform(0.9, 1.1)))
        at += period * (1 + rng.uniform(-drift, drift))
    return stalls


def unrelated(rng, count, duration, shortest=0.05, longest=1.0) -> Stalls:
    stalls, at = [], 0.0
    for _ in range(count):
        at += rng.expovariate(count / duration)
        stalls.append((at, shortest * (longest / shortest) ** rng.random()))
        at += stalls[-1][1]
    return stalls


def near(found, period) -> bool:
    return found is not None and found.period_s == pytest.approx(period, rel=0.02)


@pytest.mark.parametrize(
    ("flaws", "others"),
    [
        ({}, 0),
        ({"missed": 0.3}, 0),
        ({"jitter": 0.05}, 0),
        ({"drift": 0.05}, 0),
        ({}, 200),
        ({"missed": 0.2, "jitter": 0.01}, 60),
        ({"missed": 0.2, "drift": 0.01}, 60),
    ],
    ids=str,
)
def test_a_planted_period_comes_back(flaws, others):
    found = 0
    for seed in range(40):
        rng = random.Random(seed)
        period = rng.uniform(5, 60)
        stalls = planted(rng, period, **flaws) + unrelated(rng, others, 40 * period)
        found += near(find_recurrence(sorted(stalls), 0.002), period)
    assert found >= 39


@pytest.mark.parametrize("starts", [(4, 24, 44, 64, 84), (4, 25, 44, 65, 84), (5, 25, 45, 64, 84)])
def test_five_stalls_suffice_in_a_coarse_log(starts):
    found = find_recurrence(list(zip(starts, (2, 1, 2, 2, 1), strict=True)), 1.0)
    assert near(found, 20)
    assert found.count == 5


@pytest.mark.parametrize("long_period", [47, 21])
def test_the_series_with_the_longest_stalls_wins(long_period):
    rng = random.Random(1)
    stalls = planted(rng, 7, 200, length=0.1) + planted(rng, long_period, 12, length=1.5)
    found = find_recurrence(sorted(stalls), 0.002)
    assert near(found, long_period)
    assert found.length_s == pytest.approx(1.5, rel=0.1)


def test_one_longer_stall_is_not_the_one_that_recurs():
    found = find_recurrence([(10.0 * n, 0.3 if n == 4 else 0.2) for n in range(1000)], 0.002)
    assert (found.length_s, found.count) == (0.2, 1000)


@pytest.mark.parametrize(("count", "runs"), [(5, 200), (12, 100), (60, 30), (1000, 6)])
def test_random_stalls_have_no_period(count, runs):
    traces = (unrelated(random.Random(seed), count, 300) for seed in range(runs))
    assert sum(find_recurrence(stalls, 0.002) is not None for stalls in traces) <= runs // 100


@pytest.mark.parametrize("share", [0.02, 0.1, 0.33, 0.6])
def test_a_grid_of_seconds_is_no_period(share):
    for seed in range(25):
        rng = random.Random(seed)
        zeros = "".join("0" if rng.random() < share else "1" for _ in range(600))
        starts = [at for at in range(600) if ("1" + zeros)[at : at + 2] == "10"]
        assert find_recurrence([(at, (zeros + "1").index("1", at) - at) for at in starts], 1.0) is None
