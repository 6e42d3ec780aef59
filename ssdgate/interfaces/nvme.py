"""The NVMe side of a Drive."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ssdgate.access.channel import Channel
from ssdgate.access.guard import Reach
from ssdgate.conditions import Condition
from ssdgate.errors import CommandFailed
from ssdgate.health.nvme import from_smart_log
from ssdgate.health.snapshot import Health
from ssdgate.health.verdict import HealthFinding
from ssdgate.interfaces import conditions, nvme_erase, nvme_long_logs
from ssdgate.interfaces.base import FirmwareRules, Identity, Limits, capabilities_of
from ssdgate.protocol.commands import Command, NvmeCommand, Range
from ssdgate.protocol.log_entries import ErrorEntry, SelfTest
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme import metadata, ocp
from ssdgate.protocol.nvme.commands import Identify, Log

_FIRMWARE_CHUNK = 32 * 1024
_SANITIZE = {f"sanitize-{action.name.lower()}": action for action in nvme.Sanitize}


class NvmeInterface:
    set_write_cache = staticmethod(nvme.set_write_cache)

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.health_remarks: tuple[HealthFinding, ...] = ()
        self._nsid = channel.backend.address.namespace or 1
        self.short_self_test_s = 0.0
        self.probe()
        channel.before_restart = self._keep_errors

    def probe(self) -> None:
        """Not with every Identify: a drive that lacks these pages logs an error for each."""
        channel = self._channel
        with channel.watching():
            version = nvme_identify.controller(channel.confirm_serial()).version
            # An older drive cuts the page's number short, and answers with another page.
            found = channel.probe(nvme.identify(Identify.COMMAND_SET_LIMITS)) if version >= (1, 2) else None
            self._limits_page = found or bytes(nvme.PAGE)
            self._trim_limits = nvme_identify.trim_limits(self._limits_page)
        self._has_ocp = bool(ocp.smart(channel.probe(nvme.get_log(Log.OCP_SMART, ocp.LENGTH)) or b""))
        self.identify()

    def _namespaces(self) -> list[int] | None:
        """Detached ones too: an erase reaches them."""
        active = self._channel.probe(nvme.identify(Identify.ACTIVE_NAMESPACES))
        if active is None:
            return [self._nsid] if self._controller.max_namespaces == 1 else None
        found = {self._nsid, *nvme_identify.namespace_list(active)}
        if self._controller.can_manage_namespaces:
            allocated = self._channel.probe(nvme.identify(Identify.ALLOCATED_NAMESPACES))
            found |= set(nvme_identify.namespace_list(allocated) if allocated else ())
        return sorted(found)

    def identify(self) -> None:
        channel = self._channel
        with channel.watching():
            self.pages = pages = {"controller": channel.confirm_serial()}
            self._controller = controller = nvme_identify.controller(pages["controller"])
            pages["namespace"] = channel.send(nvme.identify(Identify.NAMESPACE, self._nsid)).data
            self._namespace = namespace = nvme_identify.namespace(pages["namespace"])
            channel.guard.reach = Reach(
                self._namespaces(), controller.erase_reaches_all_namespaces, nvme.format_layout(namespace)
            )
        channel.namespace = namespace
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
        most_zeroes = nvme_identify.max_zeroes_bytes(self._limits_page)
        most_deallocated = nvme_identify.max_zeroes_bytes(
            self._limits_page, deallocating=controller.has_deallocation_limit
        )
        has = {
            **dict.fromkeys(("nvme", "fua", "error-log", "firmware-slots", "abort", "smart"), True),
            # A drive may show these two by their limits alone.
            "trim": controller.can_trim or all(vars(self._trim_limits).values()),
            "write-zeroes": controller.can_write_zeroes or bool(most_zeroes),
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
            "compare": controller.can_compare,
            "copy": controller.can_copy,
            "verify": controller.can_verify,
            "write-uncorrectable": controller.can_write_uncorrectable,
            "power-states": controller.power_state_count > 1,
            "feature-select": controller.can_select_features,
            "event-log": controller.has_event_log,
            "format": controller.can_format,
            "namespace-management": controller.can_manage_namespaces,
            "thermal-management": controller.has_thermal_management,
        }
        self.capabilities = capabilities_of(has, namespace.blocks, channel.backend.can_discard)
        transfer = min(controller.max_transfer_bytes or 2**32, channel.backend.max_transfer_bytes)
        granule = controller.firmware_granule_bytes or nvme.PAGE
        chunk = max(1, min(transfer, _FIRMWARE_CHUNK) // granule) * granule
        actions = ("at-once", "at-reset") if controller.activates_without_reset else ("at-reset",)
        self.firmware_rules = FirmwareRules(4, chunk, actions, granule, controller.writable_slots)
        self.limits = Limits(
            activation_s=controller.activation_s,
            transfer_blocks=self._blocks_per_command(transfer),
            trim_ranges=self._trim_limits.ranges or nvme.MAX_TRIM_RANGES,
            trim_range_blocks=self._trim_limits.blocks_per_range or nvme.MAX_TRIM_RANGE_BLOCKS,
            trim_blocks=self._trim_limits.blocks_per_command or None,
            # Without a limit of its own, Linux holds Write Zeroes to the transfer limit.
            zeroes_blocks=self._blocks_per_command(most_zeroes or transfer),
            deallocating_zeroes_blocks=self._blocks_per_command(most_deallocated or 2**32),
        )

    def _blocks_per_command(self, most_bytes: int) -> int:
        with_metadata = self._namespace.block_size + self._namespace.metadata_bytes  # as Linux counts
        return min(max(1, most_bytes // with_metadata), nvme.MAX_TRANSFER_BLOCKS)

    def _plain_read(self) -> NvmeCommand:
        return metadata.added(nvme.read(self._nsid, 0, 1, self._namespace.block_size), self._namespace)

    def read(self, lba: int, blocks: int) -> Command:
        return nvme.read(self._nsid, lba, blocks, self._namespace.block_size)

    def write(self, lba: int, data: bytes, fua: bool) -> Command:
        return nvme.write(self._nsid, lba, data, self._namespace.block_size, fua=fua)

    queued_read, queued_write = read, write

    def flush(self) -> Command:
        return nvme.flush(self._nsid)

    def trim(self, ranges: Sequence[Range]) -> Command:
        return nvme.deallocate(self._nsid, ranges)

    def conditions(self) -> list[Condition]:
        controller, namespace, found = self._controller, self._namespace, []
        if controller.version >= (1, 3):
            descriptors = self._channel.probe(nvme.identify(Identify.DESCRIPTORS, self._nsid))
            if nvme_identify.command_set(descriptors or b""):
                found.append(conditions.ZONED)
        if namespace.extended_metadata and metadata.moved_bytes(self._plain_read(), namespace):
            found.append(conditions.extended_metadata(namespace.metadata_bytes))
        if not self.capabilities.isdisjoint(_SANITIZE):
            found += conditions.of_sanitize(self._channel, nvme_erase.sanitize_state(self._channel))
        return found + conditions.of_size(namespace.blocks * namespace.block_size, controller.total_bytes)

    def require_usable(self) -> None:
        """Identify shows no lock."""

    def require_erase_permitted(self) -> None:
        if self._controller.can_format:
            command = nvme.format_nvm(self._nsid, self._namespace, nvme.SecureErase.USER_DATA)
            self._channel.guard.require_for(command)

    def erase(self, method: str) -> str:
        self.identify()
        if method in _SANITIZE:
            command = nvme.sanitize(_SANITIZE[method], failure_clears=True)
            nvme_erase.sanitize(self._channel, command, self._channel.deadlines.for_erase(method))
            return f"NVMe {command.name}"
        erase = nvme.SecureErase.CRYPTO if method == "crypto-erase" else nvme.SecureErase.USER_DATA
        nvme_erase.format_namespace(self._channel, nvme.format_nvm(self._nsid, self._namespace, erase))
        return f"NVMe Format, {erase.name.lower().replace('_', ' ')} erase"

    def _log(self, log: Log, length: int, keep_as: str = "") -> bytes:
        page = self._channel.send(nvme.get_log(log, length)).data
        if keep_as:
            self._channel.evidence.keep(keep_as, page)
        return page

    def start_self_test(self, extended: bool) -> Command:
        return nvme.self_test(self._nsid, extended=extended)

    def self_test(self) -> SelfTest:
        with self._channel.watching():
            return nvme_logs.self_test(self._log(Log.SELF_TEST, nvme_logs.SELF_TEST_LENGTH))

    def self_test_results(self) -> bytes | None:
        return self._log(Log.SELF_TEST, nvme_logs.SELF_TEST_LENGTH)[4:]

    def errors(self, *, whole: bool = False) -> list[ErrorEntry]:
        """A read of more than one page has crashed drives, so it is a test of its own."""
        most = self.limits.transfer_blocks * self.identity.block_size if whole else nvme.PAGE
        length = min(self._controller.error_log_entries * nvme_logs.ERROR_ENTRY_LENGTH, most)
        with self._channel.watching():
            entries = nvme_logs.errors(self._log(Log.ERROR, length, "error-log.bin"))
        self._channel.evidence.error_entries |= {entry.number: entry for entry in entries}
        return entries

    def _keep_errors(self) -> None:
        with contextlib.suppress(CommandFailed):  # the log's own test judges that
            self.errors()

    def write_cache(self) -> bool:
        return bool(self._channel.send(nvme.get_write_cache()).result & 1)

    def debug_pages(self) -> Iterator[tuple[str, Callable[[], bytes]]]:
        channel, controller = self._channel, self._controller
        most = self.limits.transfer_blocks * self.identity.block_size
        if controller.has_telemetry:
            telemetry = partial(nvme_long_logs.telemetry, channel, area=3, most=most)
            yield "telemetry-controller.bin", partial(telemetry, Log.CONTROLLER_TELEMETRY)
            yield "telemetry-host.bin", partial(telemetry, Log.TELEMETRY)
        errors = min(controller.error_log_entries * nvme_logs.ERROR_ENTRY_LENGTH, nvme.PAGE)
        yield "error-log.bin", partial(self._log, Log.ERROR, errors)
        if controller.has_event_log:
            yield "persistent-event-log.bin", partial(nvme_long_logs.persistent_events, channel, most)
        yield "smart.bin", partial(self._log, Log.SMART, nvme_logs.SMART_LENGTH)
        yield "identify-controller.bin", channel.confirm_serial
        yield (
            "identify-namespace.bin",
            lambda: channel.send(nvme.identify(Identify.NAMESPACE, self._nsid)).data,
        )

    def health(self, label: str) -> Health:
        with self._channel.watching():
            log = nvme_logs.smart(self._log(Log.SMART, nvme_logs.SMART_LENGTH, f"smart-{label}.bin"))
            extended = None
            if self._has_ocp:
                extended = ocp.required_smart(self._log(Log.OCP_SMART, ocp.LENGTH, f"ocp-{label}.bin"))
        return from_smart_log(log, extended, self._controller.warning_temperature_kelvin)
