from dataclasses import replace

import pytest

from ssdgate.analysis.trace import Stall, Trace
from ssdgate.record.checks import judge
from ssdgate.suites.stalls.restored import restored_share


def sequential(rates, *stalls):
    return Trace(len(rates), rates, rates, stalls, written_bytes=sum(rates))


def test_the_worst_part_of_the_drive_counts():
    share = restored_share(sequential([100] * 60), sequential([100] * 30 + [25] * 24 + [100] * 24))
    assert share == pytest.approx(0.25)
    assert "From 5" in share.detail


def test_a_host_gap_slows_nothing_and_a_stall_does():
    fresh, rates = sequential([100] * 6), [100, 0, 0, 0, 100, 100, 100, 100, 100]
    assert restored_share(fresh, sequential(rates, Stall(1, 3, "write", "host"))) == pytest.approx(1)
    assert restored_share(fresh, sequential(rates, Stall(1, 3, "write", "drive"))) == pytest.approx(0.5)


def test_a_pass_that_moved_nothing_is_not_measured():
    assert restored_share(sequential([100] * 6), sequential([])) is None


@pytest.mark.parametrize(("later", "passed"), [([100] * 6, None), ([50] * 12, False)])
def test_a_fresh_pass_at_the_hosts_pace_can_fail_a_drive_but_not_clear_it(later, passed):
    share = restored_share(replace(sequential([100] * 6), host_paced=True), sequential(later), 0.8)
    assert judge("", share, ">=", 0.8, "fraction").passed is passed


def test_a_pass_of_under_a_second_cannot_fail_a_drive():
    fresh, later = (Trace(seconds, [100], [100], (), written_bytes=100) for seconds in (0.4, 0.8))
    share = restored_share(fresh, later, 0.7)
    assert (share, judge("", share, ">=", 0.7, "fraction").passed) == (pytest.approx(0.5), None)
