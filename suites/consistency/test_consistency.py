"""Sustained random writes on a full drive, by the method of AnandTech's reviews."""

import math

import pytest

from ssdgate import Drive, Gate, Policy, RandomWrite

from .window import cost, sustain

QUEUE_DEPTH = 32


@pytest.mark.drive_state(
    lambda spare: "erased" if spare else "filled",
    whole_drive=True,
    leaves=lambda spare: None if spare else "used",
)
@pytest.mark.cost(of=lambda keys, drive, spare: cost(drive, spare))
@pytest.mark.for_each("spare", "consistency.spare")
def test_sustained_random_write(drive: Drive, gate: Gate, policy: Policy, spare: float) -> None:
    """When garbage collection must free each block, the drive must still complete writes in every second."""
    rules = policy.consistency
    span = drive.region(size=drive.capacity * (1 - spare))
    writes = RandomWrite("4 KiB", jobs=rules.jobs, queue_depth=math.ceil(QUEUE_DEPTH / rules.jobs), span=span)

    if spare:
        drive.fill(span)
    trace = sustain(drive, gate, policy, writes, span)

    gate.at_least("consistency.min_iops", trace.min_iops)
    gate.at_least("consistency.min_consistency", trace.consistency)
    gate.at_most("consistency.max_stall", trace.max_stall)
    gate.at_most("consistency.max_latency", trace.max_latency)
