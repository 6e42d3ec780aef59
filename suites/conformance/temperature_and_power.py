"""Temperature warnings that are raised on purpose, and power states."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ssdgate import Drive
from ssdgate.nvme import Log, features, read

from .feature_values import KELVIN_BITS, THRESHOLD, Feature, set_or_end
from .rules import Due, needs

OVER, UNDER = 0, 1 << 20
PATIENCE_S = 60
"""A drive may compare its temperature with the thresholds only now and then."""
_PAST_K = 10


def warns(drive: Drive) -> bool:
    """Reading the log also lets the drive send its next event."""
    return bool(drive.nvme.get_log(Log.SMART, 512)[0] & 1 << 1)


def comes_to_warn(drive: Drive, on: bool) -> bool:
    return drive.wait_until(lambda: warns(drive) == on, PATIENCE_S) <= PATIENCE_S


@contextmanager
def past_threshold(drive: Drive, must: Due, kind: int) -> Iterator[None]:
    """The warning has ended by the end of the block, or the SMART check would fail the drive for it."""
    kelvin = int.from_bytes(drive.nvme.get_log(Log.SMART, 512)[1:3], "little")
    needs(kelvin > _PAST_K and not warns(drive), "a temperature that is within its thresholds")
    before = drive.nvme.get_feature(THRESHOLD, cdw11=kind) & KELVIN_BITS
    set_or_end(drive, must, features.set(THRESHOLD, kind | kelvin + (_PAST_K if kind else -_PAST_K)))
    try:
        yield
    finally:
        drive.nvme.set_feature(THRESHOLD, kind | before)
        ended = comes_to_warn(drive, False)
        must.hold(ended, "the threshold as it was, and log 02h", "a warning", "bit 1 of byte 0 clear")


class PowerState(NamedTuple):
    number: int
    operational: bool
    entry_us: int
    exit_us: int


def power_states(drive: Drive, *, operational: bool) -> list[PowerState]:
    controller = drive.nvme.controller()
    fields = list(struct.iter_unpack("<3xBII20x", controller.page[2048:3072]))[: controller.power_state_count]
    states = [PowerState(number, not flags & 1 << 1, *us) for number, (flags, *us) in enumerate(fields)]
    return [each for each in states if each.operational == operational]


def has_apst(drive: Drive) -> bool:
    return bool(drive.nvme.controller().page[265] & 1)


def stop_apst(drive: Drive) -> None:
    """Until the test ends, so that the drive stays in the state that it is given."""
    if has_apst(drive):
        drive.nvme.set_feature(Feature.AUTONOMOUS_POWER_STATES, 0, data=bytes(256))


def apst_table(sources: list[PowerState], target: PowerState) -> bytes:
    """The idle time is an hour, so that no transition happens."""
    numbers = {each.number for each in sources}
    return struct.pack("<32Q", *((3_600_000 << 8 | target.number << 3) * (at in numbers) for at in range(32)))


def timed_read(drive: Drive) -> tuple[float, bytes]:
    reply = drive.nvme.send(read(drive.nvme.nsid, 0, 1, drive.block_size))
    return reply.duration_s, reply.data
