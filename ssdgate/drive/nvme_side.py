"""The NVMe side of a Drive."""

from collections.abc import Sequence

from ssdgate.drive.channel import Channel
from ssdgate.drive.guard import Reach
from ssdgate.drive.side import Identity, Limits, Range
from ssdgate.errors import BenchError
from ssdgate.health.nvme import from_smart_log
from ssdgate.health.snapshot import Health
from ssdgate.protocol import nvme, nvme_identify, nvme_logs
from ssdgate.protocol.commands import Command
from ssdgate.protocol.nvme_identify import TrimLimits


class NvmeSide:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._nsid = channel.backend.address.namespace or 1
        self._trim_limits: TrimLimits | None = None
        self.identify()

    def _probe(self, what: nvme.Identify) -> bytes | None:
        reply = self._channel.send(nvme.identify(what), check=False)
        return reply.data if reply.ok else None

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
            channel.guard.reach = Reach(self._namespaces(), controller.erase_reaches_all_namespaces)
            if self._trim_limits is None:
                # Once only: an older drive logs an error for it.
                limits = self._probe(nvme.Identify.COMMAND_SET_LIMITS)
                self._trim_limits = nvme_identify.trim_limits(limits) if limits else TrimLimits()
        self.identity = Identity(
            serial=controller.serial,
            model=controller.model,
            firmware=controller.firmware,
            interface="nvme",
            namespace=self._nsid,
            blocks=namespace.blocks,
            block_size=namespace.block_size,
            simulated=channel.backend.address.simulated,
        )
        has = {"nvme": True, "fua": True, "trim": controller.can_trim, "secure-erase": controller.can_format}
        has["erase"] = controller.can_format or controller.can_trim
        self.capabilities = frozenset(name for name in has if has[name])
        transfer = min(controller.max_transfer_bytes or 2**32, channel.backend.max_transfer_bytes)
        self.limits = Limits(
            transfer_blocks=min(max(1, transfer // namespace.block_size), nvme.MAX_TRANSFER_BLOCKS),
            trim_ranges=self._trim_limits.ranges or nvme.MAX_TRIM_RANGES,
            trim_range_blocks=self._trim_limits.blocks_per_range or nvme.MAX_TRIM_RANGE_BLOCKS,
            trim_blocks=self._trim_limits.blocks_per_command or None,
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

    def _format(self) -> Command:
        return nvme.format_nvm(self._nsid, self._namespace, nvme.SecureErase.USER_DATA)

    def require_erase_permitted(self) -> None:
        if self._controller.can_format:
            self._channel.guard.require_for(self._format())

    def secure_erase(self) -> str:
        self.identify()
        self._channel.send(self._format(), self._channel.deadlines.erase)
        return "NVMe Format, user data erase"

    def health(self, label: str) -> Health:
        with self._channel.watching():
            page = self._channel.send(nvme.get_log(nvme.Log.SMART, nvme_logs.SMART_LENGTH)).data
            self._channel.evidence.keep(f"smart-{label}.bin", page)
            return from_smart_log(nvme_logs.smart(page))
