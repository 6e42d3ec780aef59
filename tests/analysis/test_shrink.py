import random

import pytest

from ssdgate.analysis.shrink import Shrinker

STEPS, NEEDED = list(range(3000)), [2890, 2950, 2999]


def has_bug(steps):
    return set(NEEDED) <= set(steps)


def test_it_finds_the_steps_that_matter_in_few_replays():
    shrinker = Shrinker(has_bug, 400, lambda: True)
    assert (shrinker.shrink([STEPS]), shrinker.replays < 80) == (NEEDED, True)


@pytest.mark.parametrize("seed", range(20))
def test_a_bug_that_shows_one_time_in_three_shrinks_too(seed):
    dice = random.Random(seed)
    shortest = Shrinker(lambda steps: has_bug(steps) and dice.random() < 1 / 3, 400, lambda: True).shrink(
        [STEPS]
    )
    assert has_bug(shortest) and len(shortest) <= 8


def test_it_keeps_to_its_budget_and_its_time():
    shrinker = Shrinker(has_bug, 10, lambda: True)
    assert has_bug(shrinker.shrink([STEPS])) and shrinker.replays == 10
    assert Shrinker(has_bug, 400, lambda: False).shrink([STEPS]) is None
