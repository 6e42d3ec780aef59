"""Each series has a mean of 100. For five rounds the slope is (2 (e - a) + (d - b)) / 10."""

import pytest

from ssdgate.analysis.steady import is_steady, last_window


@pytest.mark.parametrize("scale", [1, 0.7e-6, 3.3e7], ids=["plain", "latencies", "rates"])
@pytest.mark.parametrize(
    ("rounds", "excursion", "drift", "steady"),
    [
        ([100, 100, 100, 100, 100], 0, 0, True),
        # Symmetric, so that only the range counts.
        ([104, 104, 84, 104, 104], 20, 0, True),
        ([103.98, 103.98, 84.08, 103.98, 103.98], 19.9, 0, True),
        ([104.02, 104.02, 83.92, 104.02, 104.02], 20.1, 0, False),
        # The range is what is bounded, not the distance from the mean.
        ([96, 96, 116, 96, 96], 20, 0, True),
        ([95.98, 95.98, 116.08, 95.98, 95.98], 20.1, 0, False),
        # Straight lines, so that only the drift counts.
        ([95, 97.5, 100, 102.5, 105], 10, 10, True),
        ([95.04, 97.52, 100, 102.48, 104.96], 9.92, 9.92, True),
        ([94.96, 97.48, 100, 102.52, 105.04], 10.08, 10.08, False),
        ([105, 102.5, 100, 97.5, 95], 10, -10, True),
        ([105.04, 102.52, 100, 97.48, 94.96], 10.08, -10.08, False),
        # The line is a best fit, not the one through the two ends.
        ([94, 100, 100, 100, 106], 12, 9.6, True),
        ([96, 95, 100, 105, 104], 10, 10.4, False),
    ],
)
def test_both_sides_of_each_bound(rounds, excursion, drift, steady, scale):
    scaled = [value * scale for value in (900, 1, *rounds)]
    window = last_window(scaled)
    assert window.mean == pytest.approx(100 * scale)
    assert (window.excursion, window.drift) == pytest.approx((excursion / 100, drift / 100), abs=1e-9)
    assert is_steady(scaled) is steady


@pytest.mark.parametrize("rounds", [[], [1] * 4, [0] * 5, [1, 1, None, 1, 1, 1], [1, 1, float("nan"), 1, 1]])
def test_a_window_needs_five_measured_rounds(rounds):
    assert not is_steady(rounds)
