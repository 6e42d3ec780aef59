"""`spoil=`: a drive that gives a wrong field or status for the commands that match."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from ssdgate.backends.sim.counters import Counters
from ssdgate.errors import Refused
from ssdgate.protocol.ata.commands import Op, task_file
from ssdgate.protocol.commands import AtaRegisters, Command, NvmeCommand, Reply
from ssdgate.protocol.nvme import status as nvme_status
from ssdgate.text import suggest

_FIELDS = ("admin", "io", "ata", "nsid", *(f"cdw{n}" for n in range(10, 16)), "features", "count", "lba")
# Each with the least and the most numbers that it takes.
_WORDS = {
    **dict.fromkeys(_FIELDS, (1, 2)),
    **dict.fromkeys(("gives", "nth", "from", "status", "result"), (1, 1)),
    "set": (2, 3),
    "flip": (2, 2),
    "skip": (0, 0),
}
_CHANGES = ("status", "result", "set", "flip", "skip")
_CHECKSUM_AT = 510


@dataclass(frozen=True)
class Spoil:
    words: tuple[tuple[str, tuple[int, ...]], ...]

    def values(self, word: str) -> list[tuple[int, ...]]:
        return [numbers for name, numbers in self.words if name == word]

    def matches(self, command: Command) -> bool:
        if isinstance(command, NvmeCommand):
            fields = {
                "admin" if command.admin else "io": command.opcode,
                "nsid": command.nsid,
                **command.words,
            }
        else:
            registers = task_file(command)
            fields = {"ata": registers.command, **vars(registers)}
        chosen = ((name, (*numbers, -1)) for name, numbers in self.words if name in _FIELDS)
        return all(name in fields and fields[name] & mask == value for name, (value, mask, *_) in chosen)


def parse(written: str) -> tuple[Spoil, ...]:
    return tuple(map(_parse, written.split("+")))


def _parse(written: str) -> Spoil:
    words = []
    for word in written.split("/"):
        name, _, value = (part.strip() for part in word.partition("="))
        if name not in _WORDS:
            raise Refused(f"spoil has no word {name!r}. {suggest(name, _WORDS, 'words')}")
        parts, (least, most) = value.split(":") if value else [], _WORDS[name]
        are_numbers = all(re.fullmatch(r"0x[0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,18}", part) for part in parts)
        if not least <= len(parts) <= most or not are_numbers:
            raise Refused(
                f"{word!r} in spoil takes {least} to {most} numbers, such as 7 or 0x1f, between colons."
            )
        words.append((name, tuple(int(part, 0) for part in parts)))
    names = {name for name, _ in words}
    if names.isdisjoint(_FIELDS[:3]) or names.isdisjoint(_CHANGES):
        raise Refused("spoil needs a command and a change. Write it like spoil=admin=0x0a/cdw10=4/status=2.")
    return Spoil(tuple(words))


def _with_status(command: Command, reply: Reply, status: int) -> Reply:
    """On ATA, `status` is the error register."""
    data = b"" if status else reply.data.ljust(command.read_length, b"\0")
    if isinstance(command, NvmeCommand):
        return nvme_status.reply(status, data, reply.result)
    registers = replace(reply.registers or AtaRegisters(0, 0, 0, 0), status=0x50 | bool(status), error=status)
    words = f"error register {status:#04x}" if status else "success"
    return Reply(not status, words, data, registers.status, registers=registers)


def _with_data(command: Command, reply: Reply, spoil: Spoil) -> Reply:
    data = bytearray(reply.data)
    for offset, value, width, *_ in ((*each, 1) for each in spoil.values("set")):
        if offset + width <= len(data):
            data[offset : offset + width] = (value % 256**width).to_bytes(width, "little")
    for offset, mask in spoil.values("flip"):
        if offset < len(data):
            data[offset] ^= mask & 0xFF
    is_identify = not isinstance(command, NvmeCommand) and task_file(command).command == Op.IDENTIFY
    if is_identify and data[:_CHECKSUM_AT] != reply.data[:_CHECKSUM_AT]:
        data[511] = -sum(data[:511]) % 256
    return replace(reply, data=bytes(data))


def _with_result(reply: Reply, mask: int) -> Reply:
    """On ATA, bits 47:0 of the mask are for the LBA register, and bits 63:48 for the count."""
    if it := reply.registers:
        return replace(reply, registers=replace(it, lba=it.lba ^ mask % 2**48, count=it.count ^ mask >> 48))
    return replace(reply, result=reply.result ^ mask)


class Spoiler:
    def __init__(self, spoils: tuple[Spoil, ...], counters: Callable[[], Counters]) -> None:
        self._spoils, self._seen, self._counters = spoils, Counter[Spoil](), counters

    def _is_due(self, spoil: Spoil) -> bool:
        self._seen[spoil] += 1
        seen = self._seen[spoil]
        return all(seen == n for (n,) in spoil.values("nth")) and all(
            seen >= n for (n,) in spoil.values("from")
        )

    def answer(self, command: Command, honestly: Callable[[], Reply]) -> Reply:
        due = [each for each in self._spoils if each.matches(command) and self._is_due(each)]
        skips = any(each.values("skip") for each in due)
        reply = _with_status(command, Reply(True, ""), 0) if skips else honestly()
        for spoil in due:
            given = reply.registers.error if reply.registers else reply.status or 0
            if any(status != given for (status,) in spoil.values("gives")):
                continue
            for (status,) in spoil.values("status"):
                if not reply.ok and (errors := self._counters().errors):  # its log says the same
                    errors[0] = errors[0]._replace(nvme_status=status, ata_error=status)
                reply = _with_status(command, reply, status)
            for (mask,) in spoil.values("result"):
                reply = _with_result(reply, mask)
            reply = _with_data(command, reply, spoil)
        return reply
