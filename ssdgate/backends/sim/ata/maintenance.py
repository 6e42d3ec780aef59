"""Security, Sanitize and the download of microcode."""

from dataclasses import replace

from ssdgate.backends.sim.ata.handlers import Unanswered, handles, require
from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.firmware import SEGMENT_BYTES
from ssdgate.protocol.ata.commands import SECTOR, Op, TaskFile
from ssdgate.protocol.commands import AtaCommand

_CRYPTO, _BLOCK, _OVERWRITE = 0x11, 0x12, 0x14
_SANITIZE_SIGNATURES = {_CRYPTO: b"Cryp", _BLOCK: b"BkEr", _OVERWRITE: b"OW"}
_SANITIZE_FAILED, _SANITIZE_UNSUPPORTED, _SANITIZE_FROZEN = 1, 2, 3
_SEGMENTED, _WHOLE, _DEFERRED, _ACTIVATE = 0x03, 0x07, 0x0E, 0x0F
_WANTS_MORE, _APPLIED, _SAVED = 1, 2, 3
_ENHANCED_ERASE_PATTERN = b"\xa5"


@handles(Op.SECURITY_SET_PASSWORD)
def _set_password(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(not device.security.frozen and not device.security.locked)
    require(len(command.payload) == SECTOR and not command.payload[0] & 1)
    device.security.password = command.payload[2:34]


@handles(Op.SECURITY_UNLOCK)
def _unlock(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(device.security.accepts(command.payload))
    device.security.locked = False


@handles(Op.SECURITY_DISABLE_PASSWORD)
def _disable_password(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(not device.security.locked and device.security.accepts(command.payload))
    device.security.password = None


@handles(Op.SECURITY_ERASE_PREPARE)
def _erase_prepare(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    require(not device.security.frozen)
    device.security.prepared = True


@handles(Op.SECURITY_ERASE_UNIT)
def _erase_unit(device: Device, registers: TaskFile, command: AtaCommand) -> None:
    security = device.security
    prepared, security.prepared = security.prepared, False
    require(prepared and security.accepts(command.payload) and "erase-fails" not in device.faults)
    device.erase(_ENHANCED_ERASE_PATTERN if command.payload[0] & 2 else ZEROES)
    security.locked = False
    if "erase-keeps-password" not in device.faults:
        security.password = None


@handles(Op.SANITIZE)
def _sanitize(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    if action := registers.features:
        lba = registers.lba.to_bytes(6, "big")
        signature = lba[:2] if action == _OVERWRITE else lba[2:]
        require(signature == _SANITIZE_SIGNATURES.get(action), lba=_SANITIZE_UNSUPPORTED)
        require(not device.security.sanitize_frozen, lba=_SANITIZE_FROZEN)
        require(not device.security.locked and device.sanitize_state != "running", lba=0)
        pattern = {_CRYPTO: None, _BLOCK: ZEROES, _OVERWRITE: lba[:1:-1]}[action]
        passes = (registers.count & 0xF or 16) if action == _OVERWRITE else 0
        device.start_sanitize(action, pattern, passes, clearable=bool(registers.count & 1 << 4))
    elif registers.count & 1:
        device.clear_sanitize_failure()
    state = device.sanitize_state
    require(state != "failed", lba=_SANITIZE_FAILED)
    progress = int(0x10000 * device.sanitize.progress(device.now_s)) if state == "running" else 0xFFFF
    flags = (state == "passed") << 15 | (state == "running") << 14 | device.security.sanitize_frozen << 13
    return replace(registers, count=flags, lba=progress)


@handles(Op.DOWNLOAD_MICROCODE)
def _download_microcode(device: Device, registers: TaskFile, command: AtaCommand) -> TaskFile:
    slot, mode, quirk = device.slot, registers.features, device.slot.quirk
    deferred = () if quirk == "no-deferred-download" else (_DEFERRED, _ACTIVATE)
    require(mode in (_SEGMENTED, _WHOLE, *deferred) and not device.security.locked)
    if mode == _ACTIVATE:
        require(slot.mode == _DEFERRED)
    else:
        length = SECTOR * (registers.count & 0xFF | (registers.lba & 0xFF) << 8)
        require(0 < length == len(command.payload) and (mode == _WHOLE or length <= SEGMENT_BYTES))
        require(slot.receive(SECTOR * (registers.lba >> 8 & 0xFFFF), command.payload))
        slot.mode = mode
        if mode == _DEFERRED or (mode == _SEGMENTED and not slot.has_whole_image):
            return replace(registers, count=_SAVED if slot.has_whole_image else _WANTS_MORE)
    image = slot.take_image()
    require(image and slot.commit(image))
    device.activate()
    if quirk == "silent-activation":
        raise Unanswered
    return replace(registers, count=_APPLIED)
