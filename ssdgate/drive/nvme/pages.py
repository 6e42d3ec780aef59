"""Identify pages and logs, decoded."""

from collections.abc import Callable
from typing import TypeVar

from ssdgate.capabilities import SANITIZE_METHODS
from ssdgate.drive.nvme.sender import NvmeSender
from ssdgate.errors import Refused, Unsupported
from ssdgate.interfaces import nvme_long_logs
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme import commands, identify, log_pages, logs
from ssdgate.protocol.nvme.commands import PAGE, Identify, Log
from ssdgate.protocol.nvme.identify import CommandSetLimits, Controller, Namespace
from ssdgate.protocol.nvme.logs import SanitizeLog, SmartLog

_Page = TypeVar("_Page")
_NAMESPACE_NOTICES = 1 << 8
_CAPABILITIES: dict[int, str] = {
    **dict.fromkeys((Log.TELEMETRY, Log.CONTROLLER_TELEMETRY), "telemetry"),
    Log.SELF_TEST: "self-test",
    Log.PERSISTENT_EVENTS: "event-log",
}


def _needs(condition: object, what: str) -> None:
    if not condition:
        raise Unsupported(what)


class Pages(NvmeSender):
    def _decoded(self, command: NvmeCommand, decode: Callable[[bytes], _Page]) -> _Page:
        page = self.send(command).data
        with self._channel.watching():
            return decode(page)

    def controller(self) -> Controller:
        """Reads Identify Controller."""
        self._require("nvme")
        with self._channel.watching():
            return identify.controller(self._channel.confirm_serial())

    def namespace(self, nsid: int | None = None) -> Namespace:
        """Reads Identify Namespace, of the namespace under test or of another active one."""
        if nsid not in (None, self.nsid) and nsid not in self._active():
            raise Refused(f"namespace {nsid} is not active. Give one of drive.nvme.namespaces().")
        return self._decoded(commands.identify(Identify.NAMESPACE, nsid or self.nsid), identify.namespace)

    def _active(self) -> list[int]:
        return self._decoded(commands.identify(Identify.ACTIVE_NAMESPACES), identify.namespace_list)

    def descriptors(self, nsid: int | None = None) -> list[tuple[int, bytes]]:
        """A namespace's identifiers, each after its type: 1 EUI64, 2 NGUID, 3 UUID, 4 command set."""
        _needs(self.controller().version >= (1, 3), "namespace identification descriptors")
        command = commands.identify(Identify.DESCRIPTORS, self.nsid if nsid is None else nsid)
        return self._decoded(command, identify.descriptors)

    def command_set_limits(self) -> CommandSetLimits:
        """The size limits of Verify, Write Zeroes and others. A drive without that page has no limits."""
        # An older drive cuts the page's number short, and answers with another page.
        has_number = self.controller().version >= (1, 2)
        page = has_number and self._channel.probe(commands.identify(Identify.COMMAND_SET_LIMITS))
        with self._channel.watching():
            return identify.command_set_limits(page or bytes(PAGE))

    def get_log(
        self,
        log: int,
        length: int,
        *,
        offset: int = 0,
        nsid: int | None = None,
        specific: int = 0,
        retain: bool = False,
    ) -> bytes:
        """Reads `length` bytes of a log page. Both `length` and `offset` are multiples of 4.

        `specific` is the log's own field (LSP). With `retain`, the drive does not clear the log's event.
        """
        if length < 4 or length % 4 or offset % 4 or not 0 <= log <= 0xFF:
            raise Refused("a log has a number up to FFh, and is read in whole dwords. Check the arguments.")
        if not 0 <= specific <= 0x7F:
            raise Refused(f"specific={specific!r} does not fit its 7 bits. Check the arguments.")
        command = commands.get_log(log, length, offset=offset, nsid=nsid, specific=specific, retain=retain)
        self._require(_CAPABILITIES.get(log, "nvme"))
        return self._send_optional(
            command, None if log in list(Log) and log != Log.OCP_SMART else f"log {log:02X}h"
        ).data

    def supported_logs(self) -> list[int]:
        """The numbers of the logs that the drive lists in log 00h."""
        controller = self.controller()
        _needs(controller.has_supported_logs or controller.version >= (2, 0), "the list of supported logs")
        return list(log_pages.effects(self.get_log(Log.SUPPORTED_LOGS, 1024)))

    def error_log(self) -> list[log_pages.LoggedError]:
        """The used entries among the first 64 of log 01h, in the drive's order."""
        length = min(self.controller().error_log_entries * logs.ERROR_ENTRY_LENGTH, PAGE)
        entries = log_pages.LoggedError.read_all(self.get_log(Log.ERROR, length), logs.ERROR_ENTRY_LENGTH)
        return [each for each in entries if each.count]

    def smart_log(self, nsid: int | None = None) -> SmartLog:
        """Reads log 02h, of the whole drive or of one namespace."""
        _needs(nsid is None or self.controller().has_smart_per_namespace, "a SMART log for each namespace")
        return self._decoded(commands.get_log(Log.SMART, logs.SMART_LENGTH, nsid=nsid), logs.smart)

    def changed_namespaces(self) -> list[int]:
        """The NSIDs in log 04h. Linux reads and clears that log by itself, so it is often empty."""
        _needs(self.controller().optional_events & _NAMESPACE_NOTICES, "the list of changed namespaces")
        command = commands.get_log(Log.CHANGED_NAMESPACES, PAGE, retain=True)
        return self._decoded(command, identify.namespace_list)

    def command_effects(self) -> log_pages.CommandEffects:
        """Reads log 05h."""
        _needs(self.controller().has_command_effects, "the command effects log")
        page = self.get_log(Log.COMMAND_EFFECTS, PAGE)
        return log_pages.CommandEffects(log_pages.effects(page[:1024]), log_pages.effects(page[1024:2048]))

    def self_test_log(self) -> log_pages.SelfTestLog:
        """Reads log 06h."""
        self._require("nvme")
        self._require("self-test")
        return self._decoded(commands.get_log(Log.SELF_TEST, logs.SELF_TEST_LENGTH), log_pages.self_test)

    def telemetry_header(self, *, create: bool = False) -> log_pages.TelemetryHeader:
        """Reads the header of log 07h. With `create`, the drive first makes a new capture."""
        self._require("telemetry")
        return log_pages.TelemetryHeader.read(self.get_log(Log.TELEMETRY, 512, specific=int(create)))

    def controller_telemetry_header(self) -> log_pages.TelemetryHeader:
        """Reads the header of log 08h. The drive keeps its capture."""
        self._require("telemetry")
        return log_pages.TelemetryHeader.read(self.get_log(Log.CONTROLLER_TELEMETRY, 512, retain=True))

    def event_log(self) -> log_pages.EventLog:
        """Reads the whole persistent event log, 0Dh, in a reporting context of its own."""
        self._require("event-log")
        most = self._interface.limits.transfer_blocks * self._interface.identity.block_size
        return log_pages.event_log(nvme_long_logs.persistent_events(self._channel, most))

    def feature_effects(self) -> dict[int, log_pages.Effects]:
        """The features that the drive lists in log 12h, by number."""
        _needs(Log.FEATURE_EFFECTS in self.supported_logs(), "the feature effects log")
        return log_pages.effects(self.get_log(Log.FEATURE_EFFECTS, 1024))

    def sanitize_log(self) -> SanitizeLog:
        """Reads log 81h."""
        self._require("nvme")
        _needs(self._interface.capabilities.intersection(SANITIZE_METHODS), "sanitize")
        return self._decoded(commands.get_log(Log.SANITIZE, logs.SANITIZE_LENGTH), logs.sanitize)
