"""IDENTIFY DEVICE, SET FEATURES and the power modes."""

from dataclasses import replace

from ssdgate.backends.sim.ata import pages
from ssdgate.backends.sim.ata.handlers import Rejected, handles, kept
from ssdgate.backends.sim.device import Device
from ssdgate.protocol.ata.commands import Op, TaskFile
from ssdgate.protocol.commands import AtaCommand


@handles(Op.IDENTIFY)
def _identify(device: Device, registers: TaskFile, command: AtaCommand) -> bytes:
    return pages.identify(device)


@handles(Op.SET_FEATURES)
def _set_features(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    match registers.features:
        case 0x02 | 0x82:
            device.write_cache = registers.features == 0x02
        case 0xAA | 0x55:
            kept(device).look_ahead = registers.features == 0xAA
        case 0x05 if 0 < registers.count < 0xFF:
            kept(device).apm_level = registers.count
        case 0x85:
            kept(device).apm_level = 0
        case _:
            raise Rejected


@handles(Op.STANDBY_IMMEDIATE, Op.IDLE_IMMEDIATE, Op.CHECK_POWER_MODE)
def _power(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    it, io = kept(device), device.counters.reads + device.counters.writes
    if registers.command == Op.STANDBY_IMMEDIATE:
        device.flush()
        it.standby_at_io = io
    elif registers.command == Op.IDLE_IMMEDIATE:
        it.standby_at_io = None
    return replace(registers, count=0 if it.standby_at_io == io else 0xFF)
