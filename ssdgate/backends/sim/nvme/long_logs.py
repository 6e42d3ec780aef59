"""Telemetry and the persistent event log, which hold still while the host reads them in parts."""

import struct
from functools import cache

from ssdgate.backends.sim.counters import FORMAT_EVENTS, RESET_EVENT
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import pages
from ssdgate.backends.sim.nvme.handlers import LOGS, Fields, answers, page, require, state
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Log
from ssdgate.protocol.nvme.status import Status

_LAST_BLOCKS = (4, 16, 4100)  # the third area takes more than one transfer
_EVENT_BYTES = dict(zip((RESET_EVENT, *FORMAT_EVENTS), (44, 12, 12), strict=True))
_READ, _ESTABLISH, _RELEASE = 0, 1, 2


class _Held:
    captures = 0
    context = b""

    def on_reset(self, _: Device) -> None:
        self.context = b""

    on_power_on = on_reset


@cache
def _blocks() -> bytes:
    return b"".join(number.to_bytes(4, "little") * 128 for number in range(1, _LAST_BLOCKS[-1] + 1))


@answers(LOGS, Log.TELEMETRY)
def _telemetry(device: Device, command: NvmeCommand) -> bytes:
    held = state(device, _Held)
    held.captures += command.cdw10 >> 8 & 1
    header: Fields = {0: Log.TELEMETRY, 8: struct.pack("<3H", *_LAST_BLOCKS), 381: held.captures % 256}
    return page(512, header) + _blocks()


@answers(LOGS, Log.CONTROLLER_TELEMETRY)
def _controller_telemetry(device: Device, _: NvmeCommand) -> bytes:
    return page(512, {0: Log.CONTROLLER_TELEMETRY})


def _event_log(device: Device) -> bytes:
    kinds, identify = device.counters.events, pages.controller(device)
    events = b"".join(
        page(24 + _EVENT_BYTES[kind], {0: kind, 1: 1, 2: 21, 4: identify[78:80], 22: _EVENT_BYTES[kind]})
        for kind in reversed(kinds)
    )
    header: Fields = {
        0: Log.PERSISTENT_EVENTS,
        4: len(kinds),
        8: 512 + len(events),
        16: 1,  # the revision
        18: 492,  # the header's length, from byte 20
        28: device.power_on_hours,
        44: device.counters.power_cycles,
        52: identify[:64],  # vendors, serial number and model
        116: identify[768:1024],
        480: sum(1 << kind for kind in _EVENT_BYTES),
    }
    return page(512, header) + events


@answers(LOGS, Log.PERSISTENT_EVENTS)
def _persistent_events(device: Device, command: NvmeCommand) -> bytes:
    held, action = state(device, _Held), command.cdw10 >> 8 & 0b11
    if action in (_READ, _ESTABLISH):
        require(bool(held.context) == (action == _READ), Status.COMMAND_SEQUENCE_ERROR)
    held.context = b"" if action == _RELEASE else held.context or _event_log(device)
    return held.context
