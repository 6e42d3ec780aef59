"""Temperature warnings that are raised on purpose, and power states."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from ssdgate import Drive
from ssdgate.nvme import Feature, features, read

from .feature_values import KELVIN_BITS, THRESHOLD, set_or_end
from .rules import Due, needs

OVER, UNDER = 0, 1 << 20
PATIENCE_S = 60
"""A drive may compare its temperature with the thresholds only now and then."""
_PAST_K = 10


def warns(drive: Drive) -> bool:
    """Reading the log also lets the drive send its next event."""
    return bool(drive.nvme.smart_log().critical_warning & 1 << 1)


def comes_to_warn(drive: Drive, on: bool) -> bool:
    return drive.wait_until(lambda: warns(drive) == on, PATIENCE_S) <= PATIENCE_S


@contextmanager
def past_threshold(drive: Drive, must: Due, kind: int) -> Iterator[None]:
    """The warning has ended by the end of the block, or the SMART check would fail the drive for it."""
    kelvin = drive.nvme.smart_log().temperature_kelvin
    needs(kelvin > _PAST_K and not warns(drive), "a temperature that is within its thresholds")
    before = drive.nvme.get_feature(THRESHOLD, cdw11=kind) & KELVIN_BITS
    set_or_end(drive, must, features.set(THRESHOLD, kind | kelvin + (_PAST_K if kind else -_PAST_K)))
    try:
        yield
    finally:
        drive.nvme.set_feature(THRESHOLD, kind | before)
        ended = comes_to_warn(drive, False)
        must.hold(ended, "the threshold as it was, and log 02h", "a warning", "bit 1 of byte 0 clear")


def power_states(drive: Drive, *, operational: bool) -> list[int]:
    states = drive.nvme.controller().power_states
    return [number for number, each in enumerate(states) if each.operational == operational]


def stop_apst(drive: Drive) -> None:
    """Until the test ends, so that the drive stays in the state that it is given."""
    if drive.nvme.controller().has_autonomous_power_states:
        drive.nvme.set_feature(Feature.AUTONOMOUS_POWER_STATES, 0, data=bytes(256))


def apst_table(sources: list[int], target: int) -> bytes:
    """The idle time is an hour, so that no transition happens."""
    return struct.pack("<32Q", *((3_600_000 << 8 | target << 3) * (at in sources) for at in range(32)))


def timed_read(drive: Drive) -> tuple[float, bytes]:
    reply = drive.nvme.send(read(drive.nvme.nsid, 0, 1, drive.block_size))
    return reply.duration_s, reply.data
