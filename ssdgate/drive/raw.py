"""`drive.raw`: commands from their bare fields."""

from collections.abc import Callable
from dataclasses import replace

from ssdgate import units
from ssdgate.access.channel import Channel, require_whole
from ssdgate.drive.settings import Settings
from ssdgate.errors import Refused
from ssdgate.interfaces.base import Interface
from ssdgate.protocol import lengths
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata.commands import require_bits
from ssdgate.protocol.commands import Command, NvmeCommand, Reply
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify
from ssdgate.protocol.nvme import metadata
from ssdgate.units import Quantity

_FIRST_VENDOR_FEATURE = 0xC0
_WORDS = {f"cdw{n}" for n in range(10, 16)}


class Sender:
    """Sends a command that a test has made."""

    def __init__(
        self, channel: Channel, interface: Interface, require: Callable[[str], None], settings: Settings
    ) -> None:
        self._channel, self._interface, self._require, self._settings = channel, interface, require, settings

    def _require_sendable(self, command: NvmeCommand) -> None:
        self._require("nvme")
        if not isinstance(command, NvmeCommand):
            raise Refused(f"{command!r} is not an NVMe command. Make one with ssdgate.nvme.")
        opcode, words = command.opcode, {name: (word, 32) for name, word in command.words.items()}
        require_bits(opcode=(opcode, 8), nsid=(command.nsid, 32), **words)
        if (command.payload and not opcode & 1) or (command.read_length and opcode & 1):
            raise Refused(
                f"opcode {opcode:#04x} moves data the other way. Odd ones take data=, even ones read=."
            )

    def _bytes_per_block(self, command: NvmeCommand) -> tuple[int, int]:
        """In the data buffer, and in the metadata buffer."""
        namespace = self._channel.namespace
        assert namespace
        if command.admin or command.opcode not in lengths.BLOCK_TRANSFERS:
            return namespace.block_size, 0
        if command.nsid != self._interface.identity.namespace:
            page = self._channel.probe(nvme.identify(nvme.Identify.NAMESPACE, command.nsid))
            with self._channel.watching():
                namespace = nvme_identify.namespace(page) if page and any(page) else namespace
        extra = metadata.moved_bytes(command, namespace)
        return (
            (namespace.block_size + extra, 0)
            if namespace.extended_metadata
            else (namespace.block_size, extra)
        )

    def undo_with(self, command: Command) -> None:
        """Journals a command that puts something back. Call it before the change.

        The command is sent when the test ends, or by `ssdgate recover` after a kill. Features, the LBA
        format, namespaces and unreadable blocks are put back without it.
        """
        self._require_buffers(command)
        self._settings.undo_with(command)

    def _send(self, command: Command, timeout: Quantity | None, check: bool) -> Reply:
        if isinstance(command, NvmeCommand):
            self._require_sendable(command)
            asks_feature = command.admin and command.opcode == nvme.Admin.GET_FEATURES
            is_vendors = asks_feature and command.cdw10 & 0xFF >= _FIRST_VENDOR_FEATURE
            if is_vendors and 0 <= command.read_length < nvme.PAGE:
                # It needs no permission, and only the vendor knows whether it returns data.
                reply = self._send(replace(command, read_length=nvme.PAGE), timeout, check)
                return replace(reply, data=reply.data[: command.read_length])
        self._require_buffers(command)
        reply = self._settings.send(command, None if timeout is None else units.seconds(timeout), check=check)
        if check:
            require_whole(command, reply)
        return reply

    def _require_buffers(self, command: Command) -> None:
        most = self._channel.backend.max_transfer_bytes
        moved = command.read_length + len(command.payload)
        if (command.payload and command.read_length) or not 0 <= moved <= most:
            raise Refused(
                f"a command either sends or reads, and at most {most} bytes on this host. Split it."
            )
        if isinstance(command, NvmeCommand):
            command = self._channel.with_metadata(command)
            block_size, separate = self._bytes_per_block(command)
            moved, needed = command.read_length + len(command.payload), lengths.of_nvme(command, block_size)
            if len(command.metadata) < (apart := separate * ((command.cdw12 & 0xFFFF) + 1)):
                raise Refused(
                    f"{command.name} moves {apart} bytes of metadata. Give it that much as metadata=."
                )
        else:
            needed = lengths.of_ata(ata.task_file(command), self._interface.identity.block_size)
        if moved < needed:
            raise Refused(
                f"by its own words, {command.name} moves {needed} bytes, and its buffer has {moved}. "
                "Give a read= or data= that holds them. NVMe counts from 0."
            )


class Raw(Sender):
    """Any command, under the guard. With `check=False`, a failure is returned and not raised."""

    def nvme_admin(
        self,
        opcode: int,
        *,
        nsid: int = 0,
        data: bytes = b"",
        read: int = 0,
        timeout: Quantity | None = None,
        check: bool = True,
        **words: int,
    ) -> Reply:
        """Sends `data`, or reads `read` bytes. The words are `cdw10` to `cdw15`."""
        command = self._nvme(True, opcode, nsid, data, read, words)
        return self._send(command, timeout, check)

    def nvme_io(
        self,
        opcode: int,
        *,
        data: bytes = b"",
        read: int = 0,
        timeout: Quantity | None = None,
        check: bool = True,
        **words: int,
    ) -> Reply:
        """To the selected namespace."""
        command = self._nvme(False, opcode, self._interface.identity.namespace or 0, data, read, words)
        return self._send(command, timeout, check)

    def ata(
        self,
        command: int,
        *,
        features: int = 0,
        count: int = 0,
        lba: int = 0,
        device: int = 0x40,
        extended: bool = False,
        dma: bool = False,
        data: bytes = b"",
        read: int = 0,
        timeout: Quantity | None = None,
        check: bool = True,
    ) -> Reply:
        """`extended` makes it a 48-bit command. One without data returns its registers."""
        self._require("sata")
        width = 16 if extended else 8
        require_bits(command=(command, 8), features=(features, width), count=(count, width))
        require_bits(lba=(lba, 3 * width), device=(device, 8))
        if (len(data) or read) % ata.SECTOR:
            raise Refused(f"ATA moves whole sectors of {ata.SECTOR} bytes. Pad the data.")
        registers = ata.TaskFile(command, features, count, lba, device, extended)
        wrapped = ata.wrap(
            f"raw ATA {command:#04x}", registers, payload=bytes(data), read_length=read, dma=dma
        )
        return self._send(wrapped, timeout, check)

    def _nvme(
        self, admin: bool, opcode: int, nsid: int, data: bytes, read: int, words: dict[str, int]
    ) -> NvmeCommand:
        self._require("nvme")
        if unknown := words.keys() - _WORDS:
            raise Refused(f"unknown argument {min(unknown)}. The command words are cdw10 to cdw15.")
        require_bits(opcode=(opcode, 8))
        name = f"raw NVMe {'admin' if admin else 'I/O'} {opcode:#04x}"
        return NvmeCommand(
            name, admin, opcode, nsid, payload=bytes(data), read_length=read, metadata=b"", **words
        )
