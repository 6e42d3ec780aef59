"""`drive.raw`: any command, under the guard. With `check=False` a failure is returned, not raised."""

from collections.abc import Callable

from ssdgate import units
from ssdgate.drive.channel import Channel
from ssdgate.drive.side import Side
from ssdgate.errors import Refused
from ssdgate.protocol import ata, nvme
from ssdgate.protocol.commands import Command, NvmeCommand, Reply
from ssdgate.units import Quantity

_NVME_BLOCK_TRANSFERS = (nvme.Io.READ, nvme.Io.WRITE, nvme.Io.COMPARE)
_WORDS = {f"cdw{n}" for n in range(10, 16)}


def _require_bits(**fields: tuple[int, int]) -> None:
    """A wider value would be cut on its way, and reach the drive as another than the guard saw."""
    for name, (value, bits) in fields.items():
        if not isinstance(value, int) or not 0 <= value < 1 << bits:
            raise Refused(f"{name}={value!r} does not fit its {bits} bits. Check the command.")


class Raw:
    def __init__(self, channel: Channel, side: Side, require: Callable[[str], None]) -> None:
        self._channel, self._side, self._require = channel, side, require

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
        return self._send(self._nvme(True, opcode, nsid, data, read, words), timeout, check)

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
        command = self._nvme(False, opcode, self._side.identity.namespace or 0, data, read, words)
        needed = ((command.cdw12 & 0xFFFF) + 1) * self._side.identity.block_size
        if opcode in _NVME_BLOCK_TRANSFERS and (len(data) or read) < needed:
            raise Refused(f"cdw12 counts from 0 and asks for {needed} bytes. Give a buffer that holds them.")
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
        _require_bits(command=(command, 8), features=(features, width), count=(count, width))
        _require_bits(lba=(lba, 3 * width), device=(device, 8))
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
        _require_bits(
            opcode=(opcode, 8), nsid=(nsid, 32), **{name: (word, 32) for name, word in words.items()}
        )
        if (data and not opcode & 1) or (read and opcode & 1):
            raise Refused(
                f"opcode {opcode:#04x} moves data the other way. Odd ones take data=, even ones read=."
            )
        name = f"raw NVMe {'admin' if admin else 'I/O'} {opcode:#04x}"
        return NvmeCommand(name, admin, opcode, nsid, payload=bytes(data), read_length=read, **words)

    def _send(self, command: Command, timeout: Quantity | None, check: bool) -> Reply:
        most = self._channel.backend.max_transfer_bytes
        moved = command.read_length + len(command.payload)
        if (command.payload and command.read_length) or not 0 <= moved <= most:
            raise Refused(
                f"a command either sends or reads, and at most {most} bytes on this host. Split it."
            )
        return self._channel.send(command, None if timeout is None else units.seconds(timeout), check=check)
