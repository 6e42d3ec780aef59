"""`drive.ata`: commands from `ssdgate.ata`, and decoded pages."""

from contextlib import AbstractContextManager

from ssdgate.drive.raw import Sender
from ssdgate.errors import BenchError, CommandFailed, Refused, Unsupported
from ssdgate.interfaces import sata_erase
from ssdgate.interfaces.base import split
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import pages as ata_pages
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.ata.commands import SECTOR, Log, Op
from ssdgate.protocol.ata.identify import IdentifyDevice
from ssdgate.protocol.ata.pages import SctStatus, SelfTestEntry, SmartData, Statistic
from ssdgate.protocol.ata.security import SanitizeState
from ssdgate.protocol.commands import AtaCommand, AtaRegisters, Reply
from ssdgate.units import Quantity

_LOG_PAGES_AT_ONCE = 64
_POWER_CYCLES = 12  # the SMART attribute


class Ata(Sender):
    """ATA commands, under the guard. On an NVMe drive, each ends the test as `unsupported`."""

    def send(self, command: AtaCommand, *, timeout: Quantity | None = None, check: bool = True) -> Reply:
        """With `check=False`, a failure is returned and not raised."""
        self._require("sata")
        if not isinstance(command, AtaCommand) or len(command.cdb) != 16:
            raise Refused(f"{command!r} is not an ATA command. Make one with ssdgate.ata.")
        channel, opcode = self._channel, ata.task_file(command).command
        if opcode == Op.SECURITY_ERASE_UNIT and timeout is None:
            # Nothing may be sent after ERASE PREPARE, so this goes by the page that was read before.
            known = ata_identify.device(self._interface.pages["device"])
            timeout = sata_erase.erase_deadline_s(
                channel, max(known.erase_s or 0, known.enhanced_erase_s or 0)
            )
        first = len(channel.backend.kernel_messages())
        reply = self._send(command, timeout, check)
        # libata runs its error handler after a refusal, and after some features have been set.
        if opcode == Op.SET_FEATURES or (not reply.ok and len(channel.backend.kernel_messages()) > first):
            channel.attempt(ata.identify())  # which waits for the handler's last line
            channel.evidence.own_kernel_lines.update(range(first, len(channel.backend.kernel_messages())))
        return reply

    def registers(self, command: AtaCommand) -> AtaRegisters:
        """Sends a command without data, and returns the drive's `status`, `error`, `count` and `lba`."""
        registers = self.send(command).registers
        if not registers or not registers.status:
            raise BenchError(
                f"the adapter returns no registers for {command.name!r}. Connect the drive to an AHCI port."
            )
        return registers

    def identify(self) -> IdentifyDevice:
        """Reads IDENTIFY DEVICE afresh."""
        return ata_identify.device(self.send(ata.identify()).data)

    def log(self, log: int, page: int = 0, *, pages: int = 1) -> bytes:
        """Reads pages of 512 bytes from any general-purpose log."""
        self._require("general-logs")
        if pages < 1:
            raise Refused(f"cannot read {pages} pages. Give one or more.")
        step = min(_LOG_PAGES_AT_ONCE, self._channel.backend.max_transfer_bytes // SECTOR)
        parts = (self.send(ata.read_log(log, at, pages=n)).data for at, n in split(page, pages, step))
        try:
            return b"".join(parts)
        except CommandFailed:
            if log != Log.DIRECTORY and not self.log_directory().get(log):
                raise Unsupported(f"log {log:02X}h") from None
            raise

    def smart_log(self, log: int, *, pages: int = 1) -> bytes:
        """Reads the first pages of any SMART log."""
        self._require("smart")
        return self.send(ata.smart_log(log, pages=pages)).data

    def log_directory(self, *, smart: bool = False) -> dict[int, int]:
        """How many pages each general-purpose log has, or each SMART log."""
        return ata_pages.directory((self.smart_log if smart else self.log)(Log.DIRECTORY))

    def statistics(self, page: int) -> dict[int, Statistic]:
        """The entries of one page of the Device Statistics log, by their offsets."""
        self._require("device-statistics")
        if not page:
            raise Refused("page 0 of the device statistics only lists the others. Give one from 1 up.")
        return ata_pages.statistics(self.log(Log.DEVICE_STATISTICS, page))

    def phy_counters(self) -> dict[int, int]:
        """The SATA phy event counters, by their identifiers. A vendor's own have bit 15."""
        if not self.identify().has_phy_counters:
            raise Unsupported("phy event counters")
        return ata_pages.phy_counters(self.log(Log.PHY_EVENTS))

    def smart_data(self) -> SmartData:
        """Reads the SMART attributes, and the state of the self-test."""
        self._require("smart")
        return ata_pages.smart_data(self.send(ata.smart_data()).data)

    def sct_status(self) -> SctStatus:
        """Reads the SCT status."""
        if not self.identify().has_sct:
            raise Unsupported("SCT")
        return SctStatus.read(self.smart_log(Log.SCT_STATUS))

    def self_tests(self) -> list[SelfTestEntry]:
        """Reads the SMART self-test log, newest first."""
        self._require("self-test")
        return ata_pages.self_tests(self.smart_log(Log.SELF_TESTS))

    def start_self_test(self, *, extended: bool = False) -> None:
        """Starts a self-test, and does not wait for it."""
        self._require("self-test")
        self.send(ata.self_test(extended=extended))

    def abort_self_test(self) -> None:
        """Ends the self-test that is running."""
        self._require("self-test")
        self.send(ata.abort_self_test())

    def set_feature(self, feature: int, count: int = 0) -> None:
        """SET FEATURES. Those of `Feature` are put back when the test ends."""
        self.send(ata.set_feature(feature, count))

    def power_mode(self) -> int:
        """0 or 1 in standby, 0x80 to 0x83 when idle, and 0xFF when active or idle."""
        self._require("power-states")
        return self.registers(ata.check_power_mode()).count & 0xFF

    def standby(self) -> None:
        """STANDBY IMMEDIATE. The next read or write wakes the drive."""
        self._require("power-states")
        self.send(ata.non_data(Op.STANDBY_IMMEDIATE))

    def idle(self) -> None:
        """IDLE IMMEDIATE."""
        self._require("power-states")
        self.send(ata.non_data(Op.IDLE_IMMEDIATE))

    def verify(self, lba: int, blocks: int = 1) -> None:
        """Has the drive read up to 65,536 sectors, without sending them."""
        self._require("verify")
        self.send(ata.verify(lba, blocks))

    def write_uncorrectable(self, lba: int, blocks: int = 1, *, logged: bool = False) -> None:
        """Makes sectors unreadable. When the test ends, their whole 4 KiB units are zeroed."""
        self._require("write-uncorrectable")
        self.send(ata.write_uncorrectable(lba, blocks, logged=logged))

    def sanitize_status(self) -> SanitizeState:
        """SANITIZE STATUS EXT."""
        if not self.identify().has_sanitize:
            raise Unsupported("Sanitize")
        return ata_security.sanitize_state(self.registers(ata_security.sanitize_status()))

    def password(self) -> AbstractContextManager[None]:
        """Sets the published user password for a `with` block. On a frozen drive, that is `unsupported`."""
        self._require("sata")
        self._require("secure-erase")
        return sata_erase.with_password(self._channel)

    def spend_password_attempt(self) -> bool:
        """Ask before each wrong password. False once this host has sent two in the drive's power cycle."""
        self._require("sata")
        cycles = (
            self.smart_data().attributes.get(_POWER_CYCLES)
            if "smart" in self._interface.capabilities
            else None
        )
        return sata_erase.spend_attempt(self._channel, cycles.raw if cycles else None)
