"""A planted fall comes back, and nothing else is taken for one."""

import random

import pytest

from ssdgate.analysis.cliff import find_cliff


@pytest.mark.parametrize("seed", range(20))
def test_a_planted_cliff_comes_back(seed):
    rng = random.Random(seed)
    at, left = rng.randrange(20, 1800), rng.uniform(0.02, 0.6)
    rates = [rng.gauss(1, 0.08) * (1 if second < at else left) for second in range(2000)]
    assert find_cliff(rates) == pytest.approx(at, abs=1)


@pytest.mark.parametrize("every", [2, 3])
def test_zeros_between_seconds_at_full_speed(every):
    assert find_cliff([9e4] * 500 + [9e4 if second % every else 0 for second in range(1500)]) == 500


@pytest.mark.parametrize(
    "rates",
    [
        [],
        [9, 9, 1, 1],
        [0] * 99,
        [9] * 99,
        list(range(99)),
        [9] * 99 + [0] * 3,
        [9] * 99 + [1] * 60 + [9] * 30,
    ],
    ids=["empty", "short", "dead", "flat", "rising", "last stall", "dip"],
)
def test_no_cliff(rates):
    assert find_cliff(rates) is None


def test_noise_is_no_cliff():
    for seed in range(200):
        rng = random.Random(seed)
        assert find_cliff([rng.expovariate(1) for _ in range(rng.randrange(20, 400))]) is None
