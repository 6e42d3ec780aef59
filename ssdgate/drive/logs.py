"""`drive.logs`: a drive's logs, decoded. One that it lacks ends the test as `unsupported`."""

from collections.abc import Callable

from ssdgate.access.channel import Channel
from ssdgate.errors import Refused
from ssdgate.interfaces import nvme_long_logs
from ssdgate.interfaces.base import Interface
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import logs as ata_logs
from ssdgate.protocol.log_entries import ErrorEntry
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import ocp
from ssdgate.protocol.nvme.logs import FirmwareSlots

_READ_SLOTS = nvme.get_log(nvme.Log.FIRMWARE_SLOTS, 512)


class Logs:
    def __init__(self, channel: Channel, interface: Interface, require: Callable[[str], None]) -> None:
        self._channel, self._interface, self._require = channel, interface, require

    def errors(self, *, whole: bool = False) -> list[ErrorEntry]:
        """Newest first. On NVMe, the newest 64 unless `whole` is set."""
        self._require("error-log")
        return self._interface.errors(whole=whole)

    def firmware_slots(self) -> FirmwareSlots:
        """Reads the NVMe Firmware Slot Information log."""
        self._require("firmware-slots")
        with self._channel.watching():
            return nvme_logs.firmware_slots(self._channel.send(_READ_SLOTS).data)

    def device_statistics(self) -> dict[str, int]:
        """Reads the ATA Device Statistics log, and returns its counters by name."""
        self._require("device-statistics")

        def page(number: int) -> bytes:
            return self._channel.send(ata.read_log(ata_logs.DEVICE_STATISTICS, number)).data

        found: dict[str, int] = {}
        with self._channel.watching():
            homes = {home for home, _ in ata_logs.STATISTICS}
            for number in sorted(homes.intersection(ata_logs.statistics_pages(page(0)))):
                found |= ata_logs.statistics(number, page(number))
        return found

    def ocp(self) -> dict[str, int]:
        """The OCP SMART log, C0h."""
        self._require("ocp")
        with self._channel.watching():
            return ocp.required_smart(self._channel.send(nvme.get_log(nvme.Log.OCP_SMART, ocp.LENGTH)).data)

    def poll(self) -> None:
        """Reads SMART and the small logs once, as a monitoring agent would."""
        interface = self._interface
        with self._channel.watching():
            if interface.identity.interface == "nvme":
                nvme_logs.smart(self._channel.send(nvme.get_log(nvme.Log.SMART, nvme_logs.SMART_LENGTH)).data)
            else:
                ata_logs.self_test(self._channel.send(ata.smart_data()).data)
        readers: dict[str, Callable[[], object]] = {
            "error-log": self.errors,
            "self-test": interface.self_test,
            # Not decoded: what it says has a test of its own.
            "firmware-slots": lambda: self._channel.send(_READ_SLOTS),
            "device-statistics": self.device_statistics,
            "ocp": self.ocp,
        }
        for capability in sorted(readers.keys() & interface.capabilities):
            readers[capability]()

    def telemetry(self, area: int = 1) -> bytes:
        """A fresh host-initiated capture, up to data area 1, 2 or 3. The evidence keeps it."""
        if area not in (1, 2, 3):
            raise Refused(f"telemetry has no data area {area!r}. Give 1, 2 or 3.")
        self._require("telemetry")
        most = self._interface.limits.transfer_blocks * self._interface.identity.block_size
        capture = nvme_long_logs.telemetry(self._channel, nvme.Log.TELEMETRY, area=area, most=most)
        self._channel.evidence.keep("telemetry.bin", capture)
        return capture
