"""The SATA side of a Drive."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from ssdgate.access.channel import Channel
from ssdgate.conditions import Condition
from ssdgate.errors import BenchError
from ssdgate.health.cross_check import Choice
from ssdgate.health.document import parse
from ssdgate.health.smartctl import ARGUMENTS, from_report
from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import HealthFinding
from ssdgate.interfaces import conditions, sata_erase
from ssdgate.interfaces.base import FirmwareRules, Identity, Limits, capabilities_of
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import logs as ata_logs
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.commands import Command, Reply, number
from ssdgate.protocol.firmware import MAX_MICROCODE_BYTES
from ssdgate.protocol.log_entries import ErrorEntry, SelfTest

_FIRMWARE_SECTORS = 64
_MAPPING_UNIT = 4096
# The most that Linux trims in one command. An unqueued TRIM stops all I/O, and these models lock up on more.
_MOST_TRIMMED, _SMALL_TRIM, _NEEDS_SMALL_TRIMS = 2**31, 2**27, re.compile(r"SanDisk SD[789]")
_SANITIZE = {f"sanitize-{action.name.lower()}": action for action in ata_security.Sanitize}
_STATUS_PAGES_AT_ONCE = 64
_DEBUG_LOGS = {
    "internal-status-saved.bin": ata_logs.SAVED_STATUS,
    "internal-status-current.bin": ata_logs.CURRENT_STATUS,
    "error-log.bin": ata_logs.EXTENDED_ERROR_LOG,
    "ncq-error-log.bin": ata_logs.NCQ_ERROR_LOG,
    "phy-event-counters.bin": ata_logs.PHY_EVENTS,
    "device-statistics.bin": ata_logs.DEVICE_STATISTICS,
}


class SataInterface:
    flush = staticmethod(ata.flush)
    trim = staticmethod(ata.trim)
    set_write_cache = staticmethod(ata.set_write_cache)

    def __init__(self, channel: Channel, attribute_tables: Sequence[Path] = ()) -> None:
        self._channel, self._attribute_tables = channel, attribute_tables
        self.health_remarks: tuple[HealthFinding, ...] = ()
        self._health_sources: dict[str, Choice] = {}
        self._noted: set[str] = set()
        self.probe()

    def probe(self) -> None:
        channel = self._channel

        def read(command: Command, advertised: object) -> bytes:
            return (channel.probe(command) if advertised else None) or bytes(ata.SECTOR)

        with channel.watching():
            page = ata_identify.AtaIdentity(channel.confirm_serial())
            smart = read(ata.smart_data(), page.smart_on)
            general_logs = read(ata.read_log(ata_logs.DIRECTORY), page.has_general_logs)
            smart_logs = read(ata.smart_log(ata_logs.DIRECTORY), page.smart_on)
            statistics = read(ata.read_log(ata_logs.DEVICE_STATISTICS), page.has_general_logs)
            capabilities = read(
                ata.read_log(ata_logs.IDENTIFY_LOG, ata_logs.CAPABILITIES_PAGE),
                ata_logs.pages_of(general_logs, ata_logs.IDENTIFY_LOG) > ata_logs.CAPABILITIES_PAGE,
            )
            self._error_pages = ata_logs.pages_of(general_logs, ata_logs.EXTENDED_ERROR_LOG)
            # Many drives claim an error log in their SMART data, and list none.
            has_summary = ata_logs.has_error_log(smart)
            if any(smart_logs):
                has_summary = bool(ata_logs.pages_of(smart_logs, ata_logs.SUMMARY_ERROR_LOG))
            self._has_logs = {
                "self-test": ata_logs.can_self_test(smart),
                "error-log": has_summary or bool(self._error_pages),
                "device-statistics": bool(ata_logs.statistics_pages(statistics)),
            }
        self._general_logs = general_logs
        self._can_defer = ata_logs.can_defer_download(capabilities)
        self.short_self_test_s = float(ata_logs.short_self_test_s(smart))
        self.identify()

    def conditions(self) -> list[Condition]:
        channel = self._channel
        found = conditions.of_security(channel, self._page.security)
        if not self._page.security.locked and not self.capabilities.isdisjoint(_SANITIZE):
            found += conditions.of_sanitize(channel, sata_erase.sanitize_state(channel))
        return found if channel.attempt(ata.check_power_mode()).status else [*found, conditions.NO_REGISTERS]

    def require_usable(self) -> None:
        sata_erase.require_unlocked(self._channel, self._page.security)

    def identify(self) -> None:
        backend = self._channel.backend
        self.pages = {"device": self._channel.confirm_serial()}
        self._page = page = ata_identify.AtaIdentity(self.pages["device"])
        stated = ata_identify.device(self.pages["device"])
        self.identity = Identity(
            serial=page.serial,
            model=page.model,
            firmware=page.firmware,
            interface="sata",
            namespace=None,
            blocks=page.blocks,
            block_size=page.block_size,
            simulated=backend.address.simulated,
            unique_id=page.unique_id,
            layout=0,
            after_trim=page.after_trim,
            trim_unit_blocks=max(page.physical_block_size, _MAPPING_UNIT) // page.block_size,
        )
        has = {
            "sata": True,
            "fua": page.has_fua,
            "firmware-update": page.can_update_firmware,
            "trim": page.can_trim,
            "write-cache": page.has_write_cache,
            "secure-erase": page.security.supported,
            "enhanced-erase": page.security.supported and page.security.has_enhanced_erase,
            "sanitize-block": page.can_sanitize_by_block,
            "sanitize-crypto": page.can_sanitize_by_crypto,
            "sanitize-overwrite": page.can_sanitize_by_overwrite,
            "verify": stated.has_48_bit_addresses,
            "write-uncorrectable": stated.has_write_uncorrectable,
            "power-states": stated.has_power_management,
            "general-logs": page.has_general_logs,
            "smart": stated.has_smart and stated.smart_on,
        }
        self.capabilities = capabilities_of(has | self._has_logs, page.blocks, backend.can_discard)
        trim_sectors = min(page.trim_payload_sectors, backend.max_transfer_bytes // ata.SECTOR)
        least, most = page.segment_sectors or (1, 0xFFFF)
        most_trimmed = _SMALL_TRIM if _NEEDS_SMALL_TRIMS.match(page.model) else _MOST_TRIMMED
        actions = {"deferred": self._can_defer, "segmented": page.segment_sectors, "whole": True}
        self.firmware_rules = FirmwareRules(
            alignment=ata.SECTOR,
            chunk_bytes=max(least, min(most, _FIRMWARE_SECTORS)) * ata.SECTOR,
            actions=tuple(action for action in actions if actions[action]),
            granule_bytes=ata.SECTOR,
            max_image_bytes=MAX_MICROCODE_BYTES,
        )
        self.limits = Limits(
            transfer_blocks=min(backend.max_transfer_bytes // page.block_size, ata.MAX_TRANSFER_BLOCKS),
            trim_ranges=trim_sectors * ata.TRIM_RANGES_PER_SECTOR,
            trim_range_blocks=ata.MAX_TRIM_RANGE_BLOCKS,
            trim_blocks=most_trimmed // page.block_size,
        )

    def read(self, lba: int, blocks: int) -> Command:
        return ata.read(lba, blocks, self._page.block_size)

    def write(self, lba: int, data: bytes, fua: bool) -> Command:
        return ata.write(lba, data, self._page.block_size, fua=fua)

    def queued_read(self, lba: int, blocks: int) -> Command:
        return ata.queued_read(lba, blocks, self._page.block_size)

    def queued_write(self, lba: int, data: bytes, fua: bool) -> Command:
        return ata.queued_write(lba, data, self._page.block_size, fua=fua)

    def require_erase_permitted(self) -> None:
        """An erase reaches no further than a write."""

    def erase(self, method: str) -> str:
        if method in _SANITIZE:
            command = ata_security.sanitize(_SANITIZE[method], failure_clears=True)
            sata_erase.sanitize(self._channel, command, self._channel.deadlines.for_erase(method))
            return f"ATA {command.name}"
        enhanced = method == "enhanced-erase"
        sata_erase.security_erase(self._channel, enhanced=enhanced)
        return f"ATA Security Erase, {'enhanced' if enhanced else 'normal'}"

    def start_self_test(self, extended: bool) -> Command:
        return ata.self_test(extended=extended)

    def self_test(self) -> SelfTest:
        with self._channel.watching():
            return ata_logs.self_test(self._channel.send(ata.smart_data()).data)

    def self_test_results(self) -> bytes | None:
        return self._channel.probe(ata.smart_log(ata_logs.SELF_TEST_LOG))

    def errors(self, *, whole: bool = False) -> list[ErrorEntry]:
        """A drive that has the extended log may leave the summary empty."""
        channel, pages = self._channel, self._error_pages

        @cache
        def read(page: int) -> bytes:
            extended = ata.read_log(ata_logs.EXTENDED_ERROR_LOG, page)
            data = channel.send(extended if pages else ata.smart_log(ata_logs.SUMMARY_ERROR_LOG)).data
            channel.evidence.keep(f"error-log{f'-{page}' if page else ''}.bin", data)
            return data

        with channel.watching():
            entries = ata_logs.extended_errors(read, pages) if pages else ata_logs.errors(read(0))
        channel.evidence.error_entries |= {entry.number: entry for entry in entries}
        return entries

    def write_cache(self) -> bool:
        self.identify()
        return self._page.write_cache_on

    def debug_pages(self) -> Iterator[tuple[str, Callable[[], bytes]]]:
        for name, log in _DEBUG_LOGS.items():
            if pages := ata_logs.pages_of(self._general_logs, log):
                yield name, partial(self._whole_log, log, pages)
        if self._page.smart_on:
            if self._has_logs["error-log"] and not self._error_pages:
                summary = ata.smart_log(ata_logs.SUMMARY_ERROR_LOG)
                yield "error-log.bin", lambda: self._channel.send(summary).data
            yield "smart.bin", lambda: self._channel.send(ata.smart_data()).data
        yield "identify-device.bin", self._channel.confirm_serial

    def _whole_log(self, log: int, pages: int) -> bytes:
        """A feature of 1 has the drive capture its current status. Its header gives the last page."""
        send = self._channel.send
        first, step = send(ata.read_log(log, features=int(log == ata_logs.CURRENT_STATUS))).data, 1
        if log in (ata_logs.CURRENT_STATUS, ata_logs.SAVED_STATUS):
            pages, step = min(pages, 1 + number(first, 12, 2)), _STATUS_PAGES_AT_ONCE
        elif log == ata_logs.DEVICE_STATISTICS:  # the pages from 8 on are reserved
            pages = min(pages, 8)
        rest = (ata.read_log(log, at, pages=min(step, pages - at)) for at in range(1, pages, step))
        return first + b"".join(send(command).data for command in rest)

    def health(self, label: str) -> Health:
        channel, backend = self._channel, self._channel.backend
        sent = backend.now()
        with channel.watching():
            text = backend.smartctl(channel.deadlines.command)
        channel.evidence.keep(f"smart-{label}.json", text.encode(errors="backslashreplace"))
        outcome = "success"
        try:
            reading = from_report(parse(text), self._attribute_tables, self._health_sources)
        except ValueError as error:
            outcome = str(error)
            raise BenchError(f"smartctl could not read SMART: {error}. Try `smartctl -s on`.") from None
        finally:
            reply = Reply(outcome == "success", outcome, start_s=sent, duration_s=backend.now() - sent)
            line = shlex.join(["smartctl", *ARGUMENTS, backend.address.node])
            channel.evidence.log("smartctl", reply, line)
        self.health_remarks = reading.remarks
        # Once in a run, in the first test that meets it, although its numbers move.
        for remark in reading.remarks if label in ("before", "after") else ():
            if (kind := re.sub(r"(?<!attribute )\b\d[\d,.]*", "", remark.text)) not in self._noted:
                self._noted.add(kind)
                channel.evidence.note(f"SMART: {remark.text}.")
        return reading.health
