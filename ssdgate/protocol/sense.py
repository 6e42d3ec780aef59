"""SCSI sense data from an ATA translator, to a reply in words."""

import errno

from ssdgate.protocol.commands import AtaRegisters, Reply

_ERROR_OR_FAULT = 0x21
_ERROR_BITS = {0x80: "interface CRC error", 0x40: "uncorrectable data", 0x10: "address not found"}
_ERROR_BITS[0x04] = "command aborted"
_SENSE_KEYS = {2: "not ready", 3: "medium error", 4: "hardware error", 5: "illegal request"}
_SENSE_KEYS |= {6: "unit attention", 7: "data protect", 11: "command aborted"}
_NO_SENSE, _RECOVERED = 0, 1
_REGISTERS_AVAILABLE = b"\x00\x1d"
_BUSY, _TASK_SET_FULL = 0x08, 0x28
# Without registers, by the start of the sense key and code. Anything else is the adapter's own error.
_ERRNOS = {
    # What a translator makes of the drive's UNC, DF, IDNF, ABRT and ICRC.
    **dict.fromkeys((b"\x03", b"\x04\x44", b"\x05\x21\x00", b"\x0b\x00\x00", b"\x0b\x47\x03")),
    b"\x02\x04": errno.EAGAIN,  # not ready
    b"\x06": errno.EAGAIN,  # unit attention
}


def _descriptor_registers(sense: bytes) -> AtaRegisters | None:
    at = 8
    while at + 14 <= len(sense):
        found = sense[at : at + 14]
        if found[0] == 9:
            # Without the extend bit, the high bytes hold nothing.
            lba = (7, 9, 11, 6, 8, 10) if found[2] & 1 else (7, 9, 11)
            return AtaRegisters(
                status=found[13],
                error=found[3],
                count=found[5] | (found[4] << 8 if found[2] & 1 else 0),
                lba=int.from_bytes(bytes(found[index] for index in lba), "little"),
                device=found[12],
            )
        at += 2 + found[1]
    return None


def _fixed_registers(sense: bytes) -> AtaRegisters | None:
    if sense[4]:
        lba = int.from_bytes(sense[9:12], "little")
        return AtaRegisters(sense[4], sense[3], sense[6], lba, sense[5], whole=False)
    if sense[9]:
        # Older libata puts the registers later. The sense data mostly ends after the LBA's lowest byte.
        lba = int.from_bytes(sense[17:20], "little")
        return AtaRegisters(sense[9], sense[8], sense[11], lba, sense[10], whole=False)
    return None


def describe(status: int, error: int) -> str:
    causes = [name for bit, name in _ERROR_BITS.items() if error & bit] or ["device fault"]
    return f"{', '.join(causes)} (status {status:#04x}, error {error:#04x})"


def reply(scsi_status: int, sense: bytes, data: bytes = b"") -> Reply:
    form = sense[0] & 0x7F if sense else 0
    if form in (0x72, 0x73) and len(sense) >= 8:
        key, code, registers = sense[1] & 0xF, sense[2:4], _descriptor_registers(sense)
    elif form in (0x70, 0x71) and len(sense) >= 14:
        key, code, registers = sense[2] & 0xF, sense[12:14], _fixed_registers(sense)
    elif scsi_status:
        cause = errno.EAGAIN if scsi_status in (_BUSY, _TASK_SET_FULL) else errno.EIO
        return Reply(False, f"SCSI status {scsi_status:#04x} without readable sense data", errno=cause)
    else:
        return Reply(ok=True, words="success", data=data)

    status = registers.status if registers else None
    if registers and registers.status & _ERROR_OR_FAULT:
        return Reply(False, describe(registers.status, registers.error), status=status, registers=registers)
    if key == _NO_SENSE or (key == _RECOVERED and (registers or code == _REGISTERS_AVAILABLE)):
        return Reply(ok=True, words="success", data=data, status=status, registers=registers)
    words = f"{_SENSE_KEYS.get(key, f'sense key {key}')} (additional sense {code.hex(' ')})"
    known = (found for start, found in _ERRNOS.items() if (bytes([key]) + code).startswith(start))
    return Reply(False, words, status=status, registers=registers, errno=next(known, errno.EIO))
