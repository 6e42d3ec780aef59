"""The standard logs, field by field. `drive.nvme` reads them."""

from dataclasses import dataclass, field

from ssdgate.protocol.commands import require_length
from ssdgate.protocol.layout import Layout

_HEADER, _EVENT_HEADER = 512, 24


def _set_bits(bitmap: int) -> frozenset[int]:
    return frozenset(bit for bit in range(bitmap.bit_length()) if bitmap >> bit & 1)


@dataclass(frozen=True)
class LoggedError(Layout):
    """One entry of the Error Information log, 01h."""

    count: int = Layout.at(0, 8)
    queue: int = Layout.at(8, 2)
    command_id: int = Layout.at(10, 2)
    status: int = Layout.at(12, 2, bits=range(1, 12))
    """As in `Reply.status`."""
    more: bool = Layout.at(12, 2, bits=14)
    do_not_retry: bool = Layout.at(12, 2, bits=15)
    parameter_location: int = Layout.at(14, 2)
    lba: int = Layout.at(16, 8)
    nsid: int = Layout.at(24, 4)
    vendor_log: int = Layout.at(28)
    transport_type: int = Layout.at(29)
    command_specific: int = Layout.at(32, 8)
    transport_specific: int = Layout.at(40, 2)


@dataclass(frozen=True)
class Effects(Layout):
    """What a command (log 05h) or a feature (log 12h) may change."""

    supported: bool = Layout.at(0, bits=0)
    changes_data: bool = Layout.at(0, bits=1)
    changes_namespace: bool = Layout.at(0, bits=2)
    changes_inventory: bool = Layout.at(0, bits=3)
    changes_controller: bool = Layout.at(0, bits=4)
    runs_alone: int = Layout.at(0, 4, bits=range(16, 19))
    """Of a command: 1 is alone in its namespace, and 2 alone in all."""
    takes_uuid: bool = Layout.at(0, 4, bits=19)
    scope: int = Layout.at(0, 4, bits=range(20, 32))
    """Bits 0 to 5: namespace, controller, NVM set, endurance group, domain and subsystem."""


@dataclass(frozen=True)
class CommandEffects:
    """The Commands Supported and Effects log, 05h: the supported commands, by opcode."""

    admin: dict[int, Effects]
    io: dict[int, Effects]


def effects(table: bytes) -> dict[int, Effects]:
    """The supported entries of a table, by number. :meta private:"""
    return {number: each for number, each in enumerate(Effects.read_all(table, 4)) if each.supported}


@dataclass(frozen=True)
class SelfTestResult(Layout):
    """One result in the Device Self-test log."""

    outcome: int = Layout.at(0, bits=range(4))
    """0 is passed, 5 to 7 are failed, and the others are aborted."""
    code: int = Layout.at(0, bits=range(4, 8))
    """1 is the short test, and 2 the extended one."""
    segment: int = Layout.at(1)
    valid_fields: int = Layout.at(2)
    """Bits 0 to 3: `nsid`, `failing_lba`, `status_code_type` and `status_code`."""
    power_on_hours: int = Layout.at(4, 8)
    nsid: int = Layout.at(12, 4)
    failing_lba: int = Layout.at(16, 8)
    status_code_type: int = Layout.at(24, bits=range(3))
    status_code: int = Layout.at(25)
    vendor_specific: int = Layout.at(26, 2)


@dataclass(frozen=True)
class SelfTestLog(Layout):
    """The Device Self-test log, 06h."""

    results: list[SelfTestResult]
    """Newest first, without the unused entries."""
    running: int = Layout.at(0, bits=range(4))
    """The code of the test that runs, or 0."""
    done_percent: int = Layout.at(1, bits=range(7))


def self_test(page: bytes) -> SelfTestLog:
    """:meta private:"""
    results = SelfTestResult.read_all(page[4:564], 28)
    return SelfTestLog.read(page, results=[each for each in results if each.outcome != 0xF])


@dataclass(frozen=True)
class TelemetryHeader(Layout):
    """The first block of a telemetry log: 07h, which the host initiates, or 08h."""

    log: int = Layout.at(0)
    ieee_oui: int = Layout.at(5, 3)
    last_blocks: tuple[int, ...] = Layout.numbers(8, 2, 3)
    """Of the data areas 1 to 3. A block has 512 bytes."""
    area_4_last_block: int = Layout.at(16, 4)
    host_generation: int = Layout.at(381)
    has_controller_data: bool = Layout.at(382)
    controller_generation: int = Layout.at(383)
    reason: bytes = Layout.at(384, 128)


@dataclass(frozen=True)
class Event(Layout):
    """One persistent event."""

    data: bytes = field(repr=False)
    """What follows its header and the vendor's information."""
    type: int = Layout.at(0)
    revision: int = Layout.at(1)
    header_bytes: int = Layout.at(2, to=lambda rest: rest + 3)
    controller_id: int = Layout.at(4, 2)
    timestamp_ms: int = Layout.at(6, 6)
    port: int = Layout.at(14, 2)
    vendor_bytes: int = Layout.at(20, 2)
    body_bytes: int = Layout.at(22, 2)
    """With the vendor's information."""


@dataclass(frozen=True)
class EventLog(Layout):
    """The Persistent Event log, 0Dh."""

    events: list[Event]
    """At most `event_count`, and only those that the log holds whole."""
    log: int = Layout.at(0)
    event_count: int = Layout.at(4, 4)
    total_bytes: int = Layout.at(8, 8)
    revision: int = Layout.at(16)
    timestamp_ms: int = Layout.at(20, 6)
    power_on_hours: int = Layout.at(28, 16)
    power_cycles: int = Layout.at(44, 8)
    vendor_id: int = Layout.at(52, 2)
    subsystem_vendor_id: int = Layout.at(54, 2)
    serial: str = Layout.at(56, 20)
    model: str = Layout.at(76, 40)
    subsystem_nqn: str = Layout.at(116, 256)
    generation: int = Layout.at(372, 2)
    reporting_context: int = Layout.at(374, 4)
    supported_types: frozenset[int] = Layout.at(480, 32, to=_set_bits)


def event_log(page: bytes) -> EventLog:
    """:meta private:"""
    require_length(page, _HEADER, "the persistent event log")
    log, at = EventLog.read(page, events=[]), _HEADER
    while len(log.events) < log.event_count and len(header := page[at : at + _EVENT_HEADER]) == _EVENT_HEADER:
        sizes = Event.read(header, data=b"")
        body = at + sizes.header_bytes
        at = body + sizes.body_bytes
        if sizes.header_bytes < _EVENT_HEADER or at > len(page):
            break
        log.events.append(Event.read(header, data=page[body + sizes.vendor_bytes : at]))
    return log
