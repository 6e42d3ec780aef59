"""NVMe commands from natural counts."""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import IntEnum

from ssdgate.protocol import lengths
from ssdgate.protocol.commands import Effect, NvmeCommand, trim_name
from ssdgate.protocol.nvme.identify import Namespace

ALL_NAMESPACES = 0xFFFFFFFF
MAX_TRIM_RANGES = 256
MAX_TRIM_RANGE_BLOCKS = 0xFFFFFFFF
MAX_TRANSFER_BLOCKS = 0x10000
PAGE = lengths.PAGE


class Admin(IntEnum):
    """The opcodes of admin commands."""

    GET_LOG = 0x02
    IDENTIFY = 0x06
    ABORT = 0x08
    SET_FEATURES = 0x09
    GET_FEATURES = 0x0A
    NAMESPACE_MANAGEMENT = 0x0D
    FIRMWARE_COMMIT = 0x10
    FIRMWARE_DOWNLOAD = 0x11
    SELF_TEST = 0x14
    NAMESPACE_ATTACHMENT = 0x15
    FORMAT = 0x80
    SANITIZE = 0x84


class Io(IntEnum):
    """The opcodes of I/O commands."""

    FLUSH = 0x00
    WRITE = 0x01
    READ = 0x02
    WRITE_UNCORRECTABLE = 0x04
    COMPARE = 0x05
    WRITE_ZEROES = 0x08
    DATASET_MANAGEMENT = 0x09
    VERIFY = 0x0C
    COPY = 0x19


class Identify(IntEnum):
    """The pages that Identify returns (CNS)."""

    NAMESPACE = 0x00
    CONTROLLER = 0x01
    ACTIVE_NAMESPACES = 0x02
    DESCRIPTORS = 0x03
    COMMAND_SET_LIMITS = 0x06
    ALLOCATED_NAMESPACES = 0x10
    UUID_LIST = 0x17


class Log(IntEnum):
    """The identifiers of log pages."""

    SUPPORTED_LOGS = 0x00
    ERROR = 0x01
    SMART = 0x02
    FIRMWARE_SLOTS = 0x03
    CHANGED_NAMESPACES = 0x04
    COMMAND_EFFECTS = 0x05
    SELF_TEST = 0x06
    TELEMETRY = 0x07
    CONTROLLER_TELEMETRY = 0x08
    PERSISTENT_EVENTS = 0x0D
    FEATURE_EFFECTS = 0x12
    SANITIZE = 0x81
    OCP_SMART = 0xC0


class SecureErase(IntEnum):
    USER_DATA = 1
    CRYPTO = 2


class Sanitize(IntEnum):
    BLOCK = 2
    OVERWRITE = 3
    CRYPTO = 4


WRITE_CACHE_FEATURE, _FIRST_VENDOR_FEATURE = 0x06, 0xC0
_DEALLOCATE_RANGES = 1 << 2
FORMAT_LAYOUT_BITS = 0x31FF
_HARMLESS_ADMIN = (Admin.GET_LOG, Admin.IDENTIFY, Admin.GET_FEATURES, Admin.ABORT)
_HARMLESS_SELF_TESTS = (0x1, 0x2, 0xF)  # short, extended, abort
_HARMLESS_IO = (Io.FLUSH, Io.READ, Io.COMPARE, Io.VERIFY)


def effect(command: NvmeCommand) -> Effect:
    """Judged by the bytes alone. An opcode not known to be harmless is destructive."""
    if command.opcode in (_HARMLESS_ADMIN if command.admin else _HARMLESS_IO):
        return Effect.HARMLESS
    if command.admin and command.opcode == Admin.SELF_TEST and command.cdw10 & 0xF in _HARMLESS_SELF_TESTS:
        return Effect.HARMLESS
    if command.admin and command.opcode == Admin.SANITIZE:
        return Effect.SANITIZE
    if command.admin and command.opcode in (Admin.FIRMWARE_COMMIT, Admin.FIRMWARE_DOWNLOAD):
        return Effect.FIRMWARE
    if command.admin and command.opcode in (Admin.NAMESPACE_MANAGEMENT, Admin.NAMESPACE_ATTACHMENT):
        return Effect.REFORMAT
    return Effect.DESTRUCTIVE


def _name(number: int, known: Iterable[IntEnum] = ()) -> str:
    """Of a page or a feature. A wider number would spill into the next field of the command."""
    if not 0 <= number <= 0xFF:
        raise ValueError(f"pages and features have the numbers 0 to 0xff, not {number:#x}")
    return next((each.name.lower().replace("_", " ") for each in known if each == number), f"{number:#04x}")


def identify(what: int, nsid: int = 0) -> NvmeCommand:
    """Reads one Identify page. `what` is a member of `Identify`, or any CNS value."""
    name = f"identify {_name(what, Identify)}"
    return NvmeCommand(name, True, Admin.IDENTIFY, nsid, what, read_length=PAGE)


def get_log(
    log: int,
    length: int,
    *,
    offset: int = 0,
    specific: int = 0,
    nsid: int | None = None,
    retain: bool = False,
) -> NvmeCommand:
    """Reads `length` bytes of a log page. `log` is a member of `Log`, or any log identifier.

    `specific` is the log's own field (LSP). With `retain`, the drive does not clear the log's event (RAE).
    """
    if nsid is None:  # as nvme-cli, which drives are tested with
        nsid = 0 if log in (Log.TELEMETRY, Log.CONTROLLER_TELEMETRY) else ALL_NAMESPACES
    if length < 4 or length % 4:
        raise ValueError(f"the length of a log is a multiple of 4 bytes, not {length}")
    dwords = length // 4 - 1
    return NvmeCommand(
        f"read {_name(log, Log)} log",
        True,
        Admin.GET_LOG,
        nsid,
        cdw10=log | specific << 8 | retain << 15 | (dwords & 0xFFFF) << 16,
        cdw11=dwords >> 16,
        cdw12=offset & 0xFFFFFFFF,
        cdw13=offset >> 32,
        read_length=length,
    )


def format_layout(namespace: Namespace) -> int:
    """The bits of a Format that keep the namespace's LBA format, metadata and protection settings."""
    index = namespace.format_index
    cdw10 = index & 0xF | namespace.extended_metadata << 4 | namespace.protection_type << 5
    return cdw10 | namespace.protection_first << 8 | (index >> 4) << 12


def format_nvm(nsid: int, namespace: Namespace, erase: SecureErase) -> NvmeCommand:
    name = f"format with {erase.name.lower().replace('_', ' ')} erase"
    return NvmeCommand(name, True, Admin.FORMAT, nsid, cdw10=format_layout(namespace) | erase << 9)


def sanitize(action: Sanitize, *, failure_clears: bool = False) -> NvmeCommand:
    """An overwrite makes one pass of zeroes: a count of 0 would mean sixteen."""
    cdw10 = action | failure_clears << 3 | (action == Sanitize.OVERWRITE) << 4
    return NvmeCommand(f"sanitize by {action.name.lower()}", True, Admin.SANITIZE, cdw10=cdw10)


def clear_sanitize_failure() -> NvmeCommand:
    return NvmeCommand("clear the sanitize failure", True, Admin.SANITIZE, cdw10=1)


def self_test(nsid: int, *, extended: bool) -> NvmeCommand:
    name = f"{'extended' if extended else 'short'} self-test"
    return NvmeCommand(name, True, Admin.SELF_TEST, nsid, cdw10=2 if extended else 1)


def get_feature(feature: int, *, nsid: int = 0, cdw11: int = 0, select: int = 0) -> NvmeCommand:
    """The value comes in `Reply.result`. `select` is 0 (current), 1 (default), 2 (saved) or 3 (abilities)."""
    words = (Admin.GET_FEATURES, nsid, feature | select << 8, cdw11)
    command = NvmeCommand(f"get feature {_name(feature)}", True, *words)
    # Only its vendor knows whether a vendor's feature returns data, so there must be room for it.
    length = PAGE if feature >= _FIRST_VENDOR_FEATURE else lengths.of_nvme(command, 0)
    return replace(command, read_length=length)


def set_feature(
    feature: int, value: int, *, nsid: int = 0, data: bytes = b"", save: bool = False
) -> NvmeCommand:
    """Sets a feature to `value` (dword 11). With `save`, the drive keeps it over a power cycle."""
    words = (Admin.SET_FEATURES, nsid, feature | save << 31, value)
    return NvmeCommand(f"set feature {_name(feature)}", True, *words, payload=data)


def get_write_cache() -> NvmeCommand:
    return NvmeCommand("get the write cache", True, Admin.GET_FEATURES, cdw10=WRITE_CACHE_FEATURE)


def set_write_cache(on: bool) -> NvmeCommand:
    name = f"turn the write cache {'on' if on else 'off'}"
    return NvmeCommand(name, True, Admin.SET_FEATURES, cdw10=WRITE_CACHE_FEATURE, cdw11=int(on))


def block_words(lba: int, blocks: int, flags: int = 0) -> tuple[int, int, int]:
    if not 1 <= blocks <= MAX_TRANSFER_BLOCKS:
        raise ValueError(f"one command moves 1 to {MAX_TRANSFER_BLOCKS} blocks, not {blocks}")
    return lba & 0xFFFFFFFF, lba >> 32, blocks - 1 | flags


def read(nsid: int, lba: int, blocks: int, block_size: int, *, fua: bool = False) -> NvmeCommand:
    """Reads 1 to 65,536 blocks."""
    words = block_words(lba, blocks, fua << 30)
    name = f"read {blocks} at {lba}"
    return NvmeCommand(name, False, Io.READ, nsid, *words, read_length=blocks * block_size)


def write(nsid: int, lba: int, data: bytes, block_size: int, *, fua: bool = False) -> NvmeCommand:
    """Writes whole blocks."""
    blocks = len(data) // block_size
    words = block_words(lba, blocks, fua << 30)
    return NvmeCommand(f"write {blocks} at {lba}", False, Io.WRITE, nsid, *words, payload=data)


def write_zeroes(nsid: int, lba: int, blocks: int, *, deallocate: bool = False) -> NvmeCommand:
    """Sets 1 to 65,536 blocks to zero. With `deallocate`, the drive may also unmap them."""
    words = block_words(lba, blocks, deallocate << 25)
    return NvmeCommand(f"write {blocks} zeroes at {lba}", False, Io.WRITE_ZEROES, nsid, *words)


def zero_namespace(nsid: int) -> NvmeCommand:
    """Write Zeroes for a whole namespace. Bit 0 of the result is 0 if the drive cleared only block 0."""
    return NvmeCommand("write zeroes to the namespace", False, Io.WRITE_ZEROES, nsid, cdw12=1 << 25 | 1 << 23)


def flush(nsid: int) -> NvmeCommand:
    """Has the drive write its cache out."""
    return NvmeCommand("flush", False, Io.FLUSH, nsid)


def deallocate(nsid: int, ranges: Sequence[tuple[int, int]]) -> NvmeCommand:
    """TRIM of ranges (first LBA, blocks). The payload is a whole page: some drives read past the count."""
    if not 1 <= len(ranges) <= MAX_TRIM_RANGES:
        raise ValueError(f"one command trims 1 to {MAX_TRIM_RANGES} ranges, not {len(ranges)}")
    payload = b"".join(struct.pack("<IIQ", 0, blocks, lba) for lba, blocks in ranges).ljust(PAGE, b"\0")
    words = (len(ranges) - 1, _DEALLOCATE_RANGES)
    return NvmeCommand(trim_name(ranges), False, Io.DATASET_MANAGEMENT, nsid, *words, payload=payload)
