"""The SATA side of a Drive."""

import shlex
from collections.abc import Sequence

from ssdgate.drive.channel import Channel
from ssdgate.drive.side import Identity, Limits, Range
from ssdgate.errors import BenchError, Unsupported
from ssdgate.health.smartctl import ARGUMENTS, from_smartctl
from ssdgate.health.snapshot import Health
from ssdgate.protocol import ata, ata_identify
from ssdgate.protocol.commands import Command, Reply


class SataSide:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.identify()

    def identify(self) -> None:
        backend = self._channel.backend
        self._page = page = ata_identify.identity(self._channel.confirm_serial())
        self.identity = Identity(
            serial=page.serial,
            model=page.model,
            firmware=page.firmware,
            interface="sata",
            namespace=None,
            blocks=page.blocks,
            block_size=page.block_size,
            simulated=backend.address.simulated,
        )
        has = {"sata": True, "fua": page.has_fua, "trim": page.can_trim, "erase": page.can_trim}
        self.capabilities = frozenset(name for name in has if has[name])
        trim_sectors = min(page.trim_payload_sectors, backend.max_transfer_bytes // ata.SECTOR)
        self.limits = Limits(
            transfer_blocks=min(backend.max_transfer_bytes // page.block_size, ata.MAX_TRANSFER_BLOCKS),
            trim_ranges=trim_sectors * ata.TRIM_RANGES_PER_SECTOR,
            trim_range_blocks=ata.MAX_TRIM_RANGE_BLOCKS,
        )

    def read(self, lba: int, blocks: int) -> Command:
        return ata.read(lba, blocks, self._page.block_size)

    def write(self, lba: int, data: bytes, fua: bool) -> Command:
        return ata.write(lba, data, self._page.block_size, fua=fua)

    def flush(self) -> Command:
        return ata.flush()

    def trim(self, ranges: Sequence[Range]) -> Command:
        return ata.trim(ranges)

    def require_erase_permitted(self) -> None:
        """An erase reaches no further than a write."""

    def secure_erase(self) -> str:
        raise Unsupported("secure-erase")

    def health(self, label: str) -> Health:
        channel, backend = self._channel, self._channel.backend
        sent = backend.now()
        with channel.watching():
            text = backend.smartctl(channel.deadlines.command)
        channel.evidence.keep(f"smart-{label}.json", text.encode())
        outcome = "success"
        try:
            return from_smartctl(text)
        except ValueError as error:
            outcome = str(error)
            raise BenchError(f"smartctl could not read SMART: {error}. Try `smartctl -s on`.") from None
        finally:
            reply = Reply(outcome == "success", outcome, start_s=sent, duration_s=backend.now() - sent)
            channel.evidence.log(
                "smartctl", reply, shlex.join(["smartctl", *ARGUMENTS, backend.address.node])
            )
