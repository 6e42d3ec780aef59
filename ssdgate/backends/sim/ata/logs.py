"""SMART, and the general-purpose logs."""

import struct
from dataclasses import replace

from ssdgate.backends.sim.ata import pages
from ssdgate.backends.sim.ata.handlers import Rejected, handles, kept, require
from ssdgate.backends.sim.device import Device
from ssdgate.protocol.ata.commands import SECTOR, Op, TaskFile
from ssdgate.protocol.commands import AtaCommand

_SMART_KEY, _SMART_FAILING = 0xC24F, 0x2CF4
_HOST_LOGS = dict.fromkeys(range(0x80, 0xA0), 16)
_GENERAL_LOGS = {3: 2, 4: 8, 0x10: 1, 0x11: 1, 0x24: 100, 0x25: 100, 0x30: 4} | _HOST_LOGS
_TEMPERATURE_HISTORY = b"\5\0\1\0\2\0"  # the SCT action, function and table
_RECOVERY_TIME = b"\3\0\2\0"  # `smartctl -x` asks any drive with SCT for it


@handles(Op.SMART)
def _smart(device: Device, registers: TaskFile, command: AtaCommand) -> bytes | TaskFile | None:
    it, has_summary = kept(device), "extended-error-log" not in device.quirks
    require(registers.lba >> 8 & 0xFFFF == _SMART_KEY and (it.smart_on or registers.features == 0xD8))
    match registers.features, registers.lba & 0xFF:
        case 0xD0, _:
            device.read_smart()
            return pages.smart_data(device)
        case 0xD1, _:
            return pages.thresholds(device)
        case 0xDA, _:
            return replace(registers, lba=(_SMART_FAILING if device.counters.unreliable else _SMART_KEY) << 8)
        case 0xD5, 0:
            return pages.directory({1: has_summary, 6: 1, 0xE0: 1, 0xE1: 1})
        case 0xD5, 1 if has_summary and "log-refused" not in device.faults:
            return pages.error_log(device)
        case 0xD5, 6:
            return pages.self_test_log(device)
        case 0xD5, 0xE0:
            return pages.sct_status(device)
        case 0xD5, 0xE1 if any(it.sct_command):
            return pages.temperature_history(device)
        case 0xD6, 0xE0 if command.payload.startswith(_TEMPERATURE_HISTORY):
            it.sct_command = command.payload[:4]
        case 0xD6, 0xE0 if command.payload.startswith(_RECOVERY_TIME):
            it.sct_command = command.payload[:4]
            return replace(registers, count=0, lba=0)  # no limit
        case 0xD4, (1 | 2) as test:
            device.start_self_test(test)
        case 0xD4, 0x7F:
            device.self_test.abort(device.now_s, "command")
        case 0xD8 | 0xD9, _:
            it.smart_on = registers.features == 0xD8
        case _:
            raise Rejected
    return None


def _log_page(device: Device, log: int, page: int) -> bytes:
    require("log-refused" not in device.faults or not (log == 3 or (log == 4 and page)))
    match log, page:
        case 0, 0:
            return pages.directory(_GENERAL_LOGS)
        case 3, _:
            return pages.extended_error_page(device, page)
        case 4, _:
            return pages.statistics_page(device, page)
        case 0x11, 0:
            return pages.phy_counters(device)
        case 0x24 | 0x25, 0:  # only the current status has data: up to page 70
            return struct.pack("<B7x3H", log, *[70 * (log == 0x24)] * 3)
        case 0x24, _:
            return bytes([page]) * SECTOR
        case 0x30, 0:
            return bytes((1, 0, 0, 0, 0, 0, 0, 0, 4, 0, 1, 2, 3))
        case 0x30, 1:
            return pages.identify(device)
        case 0x30, 2:
            return struct.pack("<QQ", 1 << 63 | 2 << 16 | 1, 1 << 63 | device.spec.blocks)
        case 0x30, 3:
            return pages.capabilities_page(device)
    return kept(device).host_logs.get((log, page), b"")


def _addressed(registers: TaskFile, sizes: dict[int, int]) -> list[tuple[int, int]]:
    log, page = registers.lba & 0xFF, registers.lba >> 8 & 0xFF | registers.lba >> 24 & 0xFF00
    require(registers.count and page + registers.count <= sizes.get(log, 0))
    return [(log, page + each) for each in range(registers.count)]


@handles(Op.READ_LOG_EXT, Op.READ_LOG_DMA_EXT)
def _read_log(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    places = _addressed(registers, _GENERAL_LOGS | {0: 1})
    return b"".join(_log_page(device, *place).ljust(SECTOR, b"\0") for place in places)


@handles(Op.WRITE_LOG_EXT)
def _write_log(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    for index, place in enumerate(_addressed(registers, _HOST_LOGS)):
        kept(device).host_logs[place] = command.payload[index * SECTOR :][:SECTOR]
