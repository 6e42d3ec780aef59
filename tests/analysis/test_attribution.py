import pytest

from ssdgate.analysis.attribution import Gap, attribute, with_one_way
from ssdgate.analysis.trace import Stall


def found(*parts, commands=(), recoveries=(), planned_idle_s=0):
    spans, now = [], 0
    for state, length in parts:
        spans.append((state, now, now + length))
        now += length
    stalls = attribute(Gap(spans, "write", 32), commands, recoveries, planned_idle_s)
    return [(stall.cause, round(stall.length_s, 3)) for stall in stalls]


@pytest.mark.parametrize(("state", "cause"), [("busy", "drive"), ("idle", "host"), ("blind", "unknown")])
def test_the_cause_follows_from_what_was_outstanding(state, cause):
    assert found((state, 1)) == [(cause, 1)]


def test_a_host_gap_ends_with_a_moment_in_flight_and_stays_the_hosts():
    assert found(("idle", 1.5), ("busy", 0.004)) == [("host", 1.5)]


def test_our_own_commands_make_an_idle_gap_the_drives():
    assert found(("idle", 2), commands=[(0, 1), (1.002, 2)]) == [("drive", 2)]
    assert found(("idle", 2), commands=[(0, 0.5)]) == [("drive", 0.5), ("host", 1.5)]


def test_quick_commands_during_a_host_gap_do_not_blame_the_drive():
    polls = [(at / 50, at / 50 + 0.001) for at in range(1, 100)]
    assert found(("idle", 2), commands=polls) == [("host", 2)]


def test_requests_that_have_not_reached_the_driver_blame_nobody():
    assert found(("queued", 1)) == [("unknown", 1)]
    polls = [(at / 50, at / 50 + 0.001) for at in range(1, 50)]
    assert found(("queued", 1), commands=polls) == [("unknown", 1)]
    assert found(("queued", 1), commands=[(0, 0.5), (0.502, 1)]) == [("drive", 1)]
    assert found(("queued", 1), recoveries=[0.5]) == [("drive", 1)]


@pytest.mark.parametrize(("state", "cause"), [("busy", "drive"), ("idle", "host")])
def test_one_sample_of_a_queued_request_changes_nothing(state, cause):
    assert found((state, 1), ("queued", 0.002), (state, 1)) == [(cause, 2.002)]


def test_a_reset_makes_an_idle_gap_the_drives():
    assert found(("busy", 1), ("idle", 2), recoveries=[1.1]) == [("drive", 3)]
    assert found(("idle", 2), recoveries=[9]) == [("host", 2)]


def test_a_missed_sample_does_not_cut_a_stall_but_a_long_absence_does():
    assert found(("busy", 1), ("blind", 0.06), ("busy", 1)) == [("drive", 2.06)]
    assert found(("busy", 0.2), ("blind", 1), ("busy", 0.2)) == [
        ("drive", 0.2),
        ("unknown", 1),
        ("drive", 0.2),
    ]


def test_planned_idle_is_no_gap_and_excuses_no_stall():
    assert found(("idle", 0.2), planned_idle_s=0.2) == []
    assert found(("busy", 0.2), planned_idle_s=0.2) == [("drive", 0.2)]


def test_a_stall_that_both_kinds_of_watching_saw_is_listed_once():
    both, same, longer = (
        Stall(1, 1, "both", "drive"),
        Stall(1, 1.01, "write", "drive"),
        Stall(0, 3, "write", "drive"),
    )
    assert with_one_way([both], [same]) == [both]
    assert with_one_way([both], [longer]) == [longer]
