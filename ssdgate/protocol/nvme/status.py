"""NVMe completion status, in words."""

import errno
from enum import IntEnum

from ssdgate.protocol.commands import Reply


class Status(IntEnum):
    """The status of a completion, as in `Reply.status`: the status code type, then the status code."""

    SUCCESS = 0x000
    INVALID_OPCODE = 0x001
    INVALID_FIELD = 0x002
    DATA_TRANSFER_ERROR = 0x004
    ABORTED_BY_POWER_LOSS = 0x005
    INTERNAL_ERROR = 0x006
    ABORT_REQUESTED = 0x007
    ABORTED_WITH_ITS_QUEUE = 0x008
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
    FEATURE_NOT_NAMESPACE_SPECIFIC = 0x10F
    FIRMWARE_NEEDS_SUBSYSTEM_RESET = 0x110
    FIRMWARE_NEEDS_CONTROLLER_RESET = 0x111
    FIRMWARE_ACTIVATION_WOULD_TAKE_TOO_LONG = 0x112
    FIRMWARE_ACTIVATION_PROHIBITED = 0x113
    OVERLAPPING_RANGE = 0x114
    NAMESPACE_INSUFFICIENT_CAPACITY = 0x115
    NAMESPACE_IDENTIFIER_UNAVAILABLE = 0x116
    NAMESPACE_ALREADY_ATTACHED = 0x118
    NAMESPACE_IS_PRIVATE = 0x119
    NAMESPACE_NOT_ATTACHED = 0x11A
    THIN_PROVISIONING_NOT_SUPPORTED = 0x11B
    CONTROLLER_LIST_INVALID = 0x11C
    SELF_TEST_IN_PROGRESS = 0x11D
    CONFLICTING_ATTRIBUTES = 0x180
    INVALID_PROTECTION_INFORMATION = 0x181
    WRITE_TO_READ_ONLY_RANGE = 0x182
    SIZE_LIMIT_EXCEEDED = 0x183
    WRITE_FAULT = 0x280
    UNRECOVERED_READ_ERROR = 0x281
    GUARD_CHECK_ERROR = 0x282
    APPLICATION_TAG_CHECK_ERROR = 0x283
    REFERENCE_TAG_CHECK_ERROR = 0x284
    COMPARE_FAILURE = 0x285
    ACCESS_DENIED = 0x286
    DEALLOCATED_OR_UNWRITTEN_BLOCK = 0x287
    HOST_PATH_ERROR = 0x370
    ABORTED_BY_THE_HOST = 0x371


MORE = 0x2000
# The statuses of an invalid command, and entries that belong to no command.
BAD_REQUESTS = frozenset(
    (
        *(0x000, 0x001, 0x002, 0x00B, *range(0x00D, 0x014), 0x016, 0x01A, 0x080, 0x085, 0x086),
        *(0x100, 0x101, 0x102, *range(0x106, 0x10B), *range(0x10C, 0x110), 0x116, 0x11C),
        *(0x120, 0x121, 0x122, 0x124, 0x12C, 0x12D, 0x180, 0x181),
    )
)
CUT_SHORT = (
    *(Status.ABORTED_BY_POWER_LOSS, Status.ABORT_REQUESTED, Status.ABORTED_WITH_ITS_QUEUE),
    Status.SANITIZE_IN_PROGRESS,
)
# Linux gives the first while it holds a controller back, and the second when it resets one.
_FROM_THE_KERNEL: dict[int, int] = {
    Status.HOST_PATH_ERROR: errno.EAGAIN,
    Status.ABORTED_BY_THE_HOST: errno.EIO,
}
_WORDS = {status.value: status.name.lower().replace("_", " ").replace("lba", "LBA") for status in Status}


def describe(status: int) -> str:
    return f"{_WORDS.get(status, 'unknown status')} ({status:#05x})" if status else "success"


def reply(raw_status: int, data: bytes = b"", result: int = 0) -> Reply:
    status = raw_status & 0x7FF
    errno, more = _FROM_THE_KERNEL.get(status), bool(raw_status & MORE)
    return Reply(not status, describe(status), data, status, result, errno=errno, more=more)
