"""The witness's arithmetic, on counters with a known story."""

import pytest

from ssdgate.analysis.trace import MIN_STALL_S
from ssdgate.fio.witness import client
from ssdgate.fio.witness.sampler import Sampler

STEP = 0.002


def watch(*phases, direction="write"):
    """Each phase: seconds, (reads, writes) completed per sample, (reads, writes) in flight."""
    seen = client.WitnessSamples(direction)
    now, sectors = 100.0, (0, 0)
    sampler = Sampler(seen.add, now, sectors, MIN_STALL_S)
    for seconds, done, in_flight, *blind in phases:
        for _ in range(1 if blind else round(seconds / STEP)):
            now += seconds if blind else STEP
            sectors = (sectors[0] + 8 * done[0], sectors[1] + 8 * done[1])
            sampler.sample(now, sectors, sum(in_flight), lambda in_flight=in_flight: in_flight)
            if direction == "both":
                sampler.sample_directions((bool(done[0]), bool(done[1])), in_flight)
    sampler.finish()
    return seen.trace(now, seen.stalls(now, [], [], 0), 4096)


def flowing(seconds):
    return seconds, (0, 2), (0, 32)


def stalled(seconds):
    return seconds, (0, 0), (0, 32)


def idle(seconds):
    return seconds, (0, 0), (0, 0)


def listed(trace):
    return [(s.cause, s.direction, round(s.start_s, 2), round(s.length_s, 2)) for s in trace.stalls]


def test_seconds_count_from_the_first_io_and_have_true_zeros():
    trace = watch(idle(3), flowing(1.5), stalled(2), flowing(1.5))
    assert trace.iops == pytest.approx([1000, 500, 0, 500, 1000], abs=2)
    assert listed(trace) == [("drive", "write", 1.5, 2)]
    assert trace.stalls[0].in_flight == 32


def test_a_stall_may_open_the_run_or_end_it():
    assert listed(watch(stalled(1), flowing(1), stalled(2))) == [
        ("drive", "write", 0, 1),
        ("drive", "write", 2, 2),
    ]


def test_gaps_are_listed_from_50_ms():
    assert listed(watch(flowing(1), stalled(0.04), flowing(1), idle(0.06), flowing(1))) == [
        ("host", "write", 2.04, 0.06)
    ]


def test_requests_that_only_stat_counts_are_not_the_drives_stall():
    seen = client.WitnessSamples("write")
    sampler = Sampler(seen.add, 0, (0, 0), MIN_STALL_S)
    for number, written in enumerate([8, *[16] * 100, 24], 1):
        sampler.sample(number * STEP, (0, written), 16, lambda: (0, 0))
    assert [stall.cause for stall in seen.stalls(1, [], [], 0)] == ["unknown"]


def test_a_span_without_samples_is_unknown_although_io_went_on():
    trace = watch(flowing(1), (2, (0, 2000), (0, 32), "blind"), flowing(1))
    assert listed(trace) == [("unknown", "write", 1, 2)]


def test_writes_stall_while_reads_go_on_only_if_writes_were_in_flight_throughout():
    mixed = (1, (1, 1), (16, 16))
    assert listed(watch(mixed, (1, (1, 0), (16, 16)), mixed, direction="both")) == [("drive", "write", 1, 1)]
    assert listed(watch(mixed, (1, (1, 0), (32, 0)), mixed, direction="both")) == []


@pytest.mark.parametrize(("last_sectors", "start_s"), [(10, 0.202), (90, 0.218), (500, 0.22)])
def test_the_sectors_of_the_last_sample_place_the_start_of_a_stall(last_sectors, start_s):
    seen = client.WitnessSamples("write")
    sampler = Sampler(seen.add, 0, (0, 0), MIN_STALL_S)
    totals = [*range(100, 1001, 100), *[1000 + last_sectors] * 10, 2000]
    for number, written in enumerate(totals, 1):
        sampler.sample(number * 0.02, (0, written), 32, lambda: (0, 32))
    (stall,) = seen.stalls(1, [], [], 0)
    assert (stall.start_s, stall.end_s) == pytest.approx((start_s, 0.41))
