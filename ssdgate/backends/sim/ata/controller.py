"""The SATA side of a simulated drive: a CDB in, sense data and pages out."""

from dataclasses import replace

from ssdgate.backends.sim.ata import adapter, blocks, logs, maintenance, settings  # noqa: F401
from ssdgate.backends.sim.ata.adapter import CHECK_CONDITION, GOOD
from ssdgate.backends.sim.ata.handlers import HANDLERS, Rejected, Unanswered, require
from ssdgate.backends.sim.device import Device
from ssdgate.protocol import sense
from ssdgate.protocol.ata.commands import QUEUED, Op, TaskFile, task_file
from ssdgate.protocol.commands import AtaCommand, Reply

_RETURN_REGISTERS = 0x20
_PASS_THROUGH, _READ_16, _WRITE_16 = 0x85, 0x88, 0x8A
_QUEUE_RECOVERY = ("ata1.00: exception Emask 0x0 SAct 0x1 SErr 0x0 action 0x0", "ata1: EH complete")


def translate(device: Device, command: AtaCommand) -> tuple[int, bytes, bytes]:
    """The SCSI status, the sense data and the data."""
    if device.unit_attention:
        device.unit_attention = False
        device.kernel_log.append((device.now_s, "sd 0:0:0:0: Power-on or device reset occurred"))
        return CHECK_CONDITION, adapter.UNIT_ATTENTION, b""
    opcode = command.cdb[14:15]
    if opcode != bytes([Op.SECURITY_ERASE_UNIT]):
        device.security.prepared = False
    if opcode != bytes([Op.DOWNLOAD_MICROCODE]):
        device.note_other_command()
    if len(command.cdb) != 16 or command.cdb[0] not in (_PASS_THROUGH, _READ_16, _WRITE_16):
        return CHECK_CONDITION, adapter.INVALID_OPERATION_CODE, b""
    is_scsi = command.cdb[0] != _PASS_THROUGH
    registers = adapter.translated(command.cdb) if is_scsi else task_file(command)
    try:
        require(registers.command in HANDLERS)
        require(device.sanitize_state != "running" or registers.command in (Op.IDENTIFY, Op.SANITIZE))
        answered = HANDLERS[registers.command](device, registers, command)
    except Unanswered:
        return CHECK_CONDITION, adapter.NO_STATUS, b""
    except Rejected as rejection:
        if rejection.lba is not None:
            registers = replace(registers, lba=rejection.lba)
        if rejection.logged:
            device.counters.log_error(ata_error=rejection.error, lba=registers.lba)
        if registers.command in QUEUED:
            device.kernel_log += [(device.now_s, line) for line in _QUEUE_RECOVERY]
        return CHECK_CONDITION, adapter.sense_data(registers, rejection.error, device.quirks, is_scsi), b""
    data = answered[: command.read_length] if isinstance(answered, bytes) else b""
    registers = answered if isinstance(answered, TaskFile) else registers
    if not is_scsi and command.cdb[2] & _RETURN_REGISTERS:
        return CHECK_CONDITION, adapter.sense_data(registers, 0, device.quirks), data
    return GOOD, b"", data


def answer(device: Device, command: AtaCommand) -> Reply:
    return sense.reply(*translate(device, command))
