"""The NVMe side of a Drive."""

from collections.abc import Sequence

from ssdgate.drive import nvme_erase
from ssdgate.drive.channel import Channel
from ssdgate.drive.guard import Reach
from ssdgate.drive.side import FirmwareRules, Identity, Limits, Range, capabilities_of
from ssdgate.errors import BenchError
from ssdgate.health.nvme import from_smart_log
from ssdgate.health.snapshot import Health
from ssdgate.protocol import nvme, nvme_identify, nvme_logs, ocp
from ssdgate.protocol.commands import Command
from ssdgate.protocol.findings import ErrorEntry, SelfTest

_FIRMWARE_CHUNK = 32 * 1024
_SANITIZE = {f"sanitize-{action.name.lower()}": action for action in nvme.Sanitize}


class NvmeSide:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._nsid = channel.backend.address.namespace or 1
        channel.confirm_serial()
        # Once only, before any test's SMART reading: a drive that lacks these logs an error for each.
        limits = self._probe(nvme.Identify.COMMAND_SET_LIMITS) or bytes(nvme.PAGE)
        with channel.watching():
            self._trim_limits = nvme_identify.trim_limits(limits)
            self._max_zeroes_bytes = nvme_identify.max_zeroes_bytes(limits)
        self._has_ocp = bool(ocp.smart(channel.probe(nvme.get_log(nvme.Log.OCP_SMART, ocp.LENGTH)) or b""))
        self.identify()

    def _probe(self, what: nvme.Identify) -> bytes | None:
        return self._channel.probe(nvme.identify(what))

    def _namespaces(self) -> list[int] | None:
        """Detached ones too: an erase reaches them."""
        active = self._probe(nvme.Identify.ACTIVE_NAMESPACES)
        if active is None:
            return [self._nsid] if self._controller.max_namespaces == 1 else None
        found = {self._nsid, *nvme_identify.namespace_list(active)}
        if self._controller.can_manage_namespaces:
            allocated = self._probe(nvme.Identify.ALLOCATED_NAMESPACES)
            found |= set(nvme_identify.namespace_list(allocated) if allocated else ())
        return sorted(found)

    def identify(self) -> None:
        channel = self._channel
        with channel.watching():
            self._controller = controller = nvme_identify.controller(channel.confirm_serial())
            page = channel.send(nvme.identify(nvme.Identify.NAMESPACE, self._nsid)).data
            self._namespace = namespace = nvme_identify.namespace(page)
            channel.guard.reach = Reach(
                self._namespaces(), controller.erase_reaches_all_namespaces, nvme.format_layout(namespace)
            )
        self.identity = Identity(
            serial=controller.serial,
            model=controller.model,
            firmware=controller.firmware,
            interface="nvme",
            namespace=self._nsid,
            blocks=namespace.blocks,
            block_size=namespace.block_size,
            simulated=channel.backend.address.simulated,
            unique_id=namespace.unique_id,
            layout=nvme.format_layout(namespace),
            after_trim=namespace.after_trim,
            trim_unit_blocks=max(namespace.trim_granule_blocks, nvme.PAGE // namespace.block_size),
        )
        has = {
            **dict.fromkeys(("nvme", "fua", "error-log", "firmware-slots"), True),
            "trim": controller.can_trim,
            "write-zeroes": controller.can_write_zeroes,
            "write-cache": controller.has_write_cache,
            "secure-erase": controller.can_format,
            "crypto-erase": controller.can_format and controller.can_crypto_erase,
            "sanitize-block": controller.can_sanitize_by_block,
            "sanitize-crypto": controller.can_sanitize_by_crypto,
            "sanitize-overwrite": controller.can_sanitize_by_overwrite,
            "self-test": controller.can_self_test,
            "telemetry": controller.has_telemetry,
            "firmware-update": controller.can_update_firmware,
            "ocp": self._has_ocp,
        }
        self.capabilities = capabilities_of(has, namespace.blocks, channel.backend.can_discard)
        transfer = min(controller.max_transfer_bytes or 2**32, channel.backend.max_transfer_bytes)
        granule = controller.firmware_granule_bytes or nvme.PAGE
        chunk = max(1, min(transfer, _FIRMWARE_CHUNK) // granule) * granule
        self.firmware_rules = FirmwareRules(4, chunk, controller.activates_without_reset)
        self.limits = Limits(
            activation_s=controller.activation_s,
            transfer_blocks=min(max(1, transfer // namespace.block_size), nvme.MAX_TRANSFER_BLOCKS),
            trim_ranges=self._trim_limits.ranges or nvme.MAX_TRIM_RANGES,
            trim_range_blocks=self._trim_limits.blocks_per_range or nvme.MAX_TRIM_RANGE_BLOCKS,
            trim_blocks=self._trim_limits.blocks_per_command or None,
            # Without a limit of its own, Linux holds Write Zeroes to the transfer limit.
            zeroes_blocks=min(
                max(1, (self._max_zeroes_bytes or transfer) // namespace.block_size), nvme.MAX_TRANSFER_BLOCKS
            ),
            deallocating_zeroes_blocks=min(
                max(1, (self._max_zeroes_bytes or 2**32) // namespace.block_size), nvme.MAX_TRANSFER_BLOCKS
            ),
        )

    def _block_size(self) -> int:
        if self._namespace.metadata_bytes:
            # The drive would move more bytes than the buffer holds.
            raise BenchError("passthrough I/O needs an LBA format without metadata. Format the namespace so.")
        return self._namespace.block_size

    def read(self, lba: int, blocks: int) -> Command:
        return nvme.read(self._nsid, lba, blocks, self._block_size())

    def write(self, lba: int, data: bytes, fua: bool) -> Command:
        return nvme.write(self._nsid, lba, data, self._block_size(), fua=fua)

    def flush(self) -> Command:
        return nvme.flush(self._nsid)

    def trim(self, ranges: Sequence[Range]) -> Command:
        return nvme.deallocate(self._nsid, ranges)

    def require_usable(self) -> None:
        """Identify shows no lock."""

    def require_erase_permitted(self) -> None:
        if self._controller.can_format:
            self._channel.guard.require_for(
                nvme.format_nvm(self._nsid, self._namespace, nvme.SecureErase.USER_DATA)
            )

    def erase(self, method: str) -> str:
        self.identify()
        if method in _SANITIZE:
            command = nvme.sanitize(_SANITIZE[method])
            nvme_erase.sanitize(self._channel, command, self._channel.deadlines.for_erase(method))
            return f"NVMe {command.name}"
        erase = nvme.SecureErase.CRYPTO if method == "crypto-erase" else nvme.SecureErase.USER_DATA
        nvme_erase.format_namespace(self._channel, nvme.format_nvm(self._nsid, self._namespace, erase))
        return f"NVMe Format, {erase.name.lower().replace('_', ' ')} erase"

    def _log(self, log: nvme.Log, length: int, keep_as: str = "") -> bytes:
        page = self._channel.send(nvme.get_log(log, length)).data
        if keep_as:
            self._channel.evidence.keep(keep_as, page)
        return page

    def start_self_test(self, extended: bool) -> Command:
        return nvme.self_test(self._nsid, extended=extended)

    def self_test(self) -> SelfTest:
        with self._channel.watching():
            return nvme_logs.self_test(self._log(nvme.Log.SELF_TEST, nvme_logs.SELF_TEST_LENGTH))

    def errors(self) -> list[ErrorEntry]:
        most = self.limits.transfer_blocks * self.identity.block_size
        length = min(self._controller.error_log_entries * nvme_logs.ERROR_ENTRY_LENGTH, most)
        with self._channel.watching():
            return nvme_logs.errors(self._log(nvme.Log.ERROR, length, "error-log.bin"))

    def write_cache(self) -> bool:
        return bool(self._channel.send(nvme.get_write_cache()).result & 1)

    def set_write_cache(self, on: bool) -> Command:
        return nvme.set_write_cache(on)

    def health(self, label: str) -> Health:
        with self._channel.watching():
            log = nvme_logs.smart(self._log(nvme.Log.SMART, nvme_logs.SMART_LENGTH, f"smart-{label}.bin"))
            extended = None
            if self._has_ocp:
                extended = ocp.required_smart(self._log(nvme.Log.OCP_SMART, ocp.LENGTH, f"ocp-{label}.bin"))
        return from_smart_log(log, extended, self._controller.warning_temperature_kelvin)
