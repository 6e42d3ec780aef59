"""NVMe completion status, in words."""

from enum import IntEnum

from ssdgate.protocol.commands import Reply


class Status(IntEnum):
    SUCCESS = 0x000
    INVALID_OPCODE = 0x001
    INVALID_FIELD = 0x002
    DATA_TRANSFER_ERROR = 0x004
    ABORTED_BY_POWER_LOSS = 0x005
    INTERNAL_ERROR = 0x006
    ABORT_REQUESTED = 0x007
    INVALID_NAMESPACE_OR_FORMAT = 0x00B
    COMMAND_SEQUENCE_ERROR = 0x00C
    SANITIZE_FAILED = 0x01C
    SANITIZE_IN_PROGRESS = 0x01D
    NAMESPACE_IS_WRITE_PROTECTED = 0x020
    LBA_OUT_OF_RANGE = 0x080
    CAPACITY_EXCEEDED = 0x081
    NAMESPACE_NOT_READY = 0x082
    FORMAT_IN_PROGRESS = 0x084
    INVALID_FIRMWARE_SLOT = 0x106
    INVALID_FIRMWARE_IMAGE = 0x107
    INVALID_LOG_PAGE = 0x109
    INVALID_FORMAT = 0x10A
    FIRMWARE_NEEDS_CONVENTIONAL_RESET = 0x10B
    FEATURE_NOT_SAVEABLE = 0x10D
    FEATURE_NOT_CHANGEABLE = 0x10E
    FIRMWARE_NEEDS_SUBSYSTEM_RESET = 0x110
    FIRMWARE_NEEDS_CONTROLLER_RESET = 0x111
    FIRMWARE_ACTIVATION_WOULD_TAKE_TOO_LONG = 0x112
    FIRMWARE_ACTIVATION_PROHIBITED = 0x113
    OVERLAPPING_RANGE = 0x114
    SELF_TEST_IN_PROGRESS = 0x11D
    SIZE_LIMIT_EXCEEDED = 0x183
    WRITE_FAULT = 0x280
    UNRECOVERED_READ_ERROR = 0x281
    COMPARE_FAILURE = 0x285
    ACCESS_DENIED = 0x286
    DEALLOCATED_OR_UNWRITTEN_BLOCK = 0x287
    HOST_PATH_ERROR = 0x370
    ABORTED_BY_THE_HOST = 0x371


BAD_REQUESTS = (
    *(Status.INVALID_OPCODE, Status.INVALID_FIELD, Status.INVALID_NAMESPACE_OR_FORMAT),
    *(Status.INVALID_LOG_PAGE, Status.LBA_OUT_OF_RANGE, Status.FEATURE_NOT_CHANGEABLE),
)
_WORDS = {status.value: status.name.lower().replace("_", " ").replace("lba", "LBA") for status in Status}


def describe(status: int) -> str:
    return f"{_WORDS.get(status, 'unknown status')} ({status:#05x})" if status else "success"


def reply(raw_status: int, data: bytes = b"", result: int = 0) -> Reply:
    status = raw_status & 0x7FF
    return Reply(ok=not status, words=describe(status), data=data, status=status, result=result)
