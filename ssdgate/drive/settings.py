"""What a test changes in a drive: journalled first, and put back when the test ends."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ssdgate.access import journal
from ssdgate.access.channel import Channel, failure
from ssdgate.drive import namespaces
from ssdgate.errors import Refused
from ssdgate.interfaces.base import Interface, split
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.commands import AtaCommand, Command, Effect, NvmeCommand, Reply, number
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import identify as nvme_identify

_SAVE, _SAVED = 1 << 31, 2
# NVMe features that read back as they are set, with the bits of cdw11 that choose among several.
_SELECTORS = {
    **dict.fromkeys((0x01, 0x02, 0x05, 0x06, 0x08, 0x0A, 0x0B, 0x0C, 0x10, 0x11, 0x16, 0x17, 0x84), 0),
    0x04: 0x3F0000,
    0x09: 0xFFFF,
}
_TIMESTAMP = 0x0E  # a clock has no earlier value to go back to
# ATA subcommands that enable and disable a feature, with its word and bit in IDENTIFY DEVICE.
_APM, _SATA_FEATURE = 0x05, 0x10
_SWITCHES = (
    *((0x02, 0x82, 85, 5), (0xAA, 0x55, 85, 6), (0x0B, 0x8B, 120, 1)),
    *((_APM, 0x85, 86, 3), (_SATA_FEATURE, 0x90, 79, 0)),
)
_ATA_WRITE_UNCORRECTABLE = 0x45
_PUT_BACK = "put a setting back"

_Undo = Iterator[tuple[str, Command]]
"""What is changed, with the command that puts it back."""


def _is(command: Command, opcode: nvme.Admin | nvme.Io) -> bool:
    is_admin = isinstance(opcode, nvme.Admin)
    return isinstance(command, NvmeCommand) and (command.admin, command.opcode) == (is_admin, opcode)


def is_format(command: Command) -> bool:
    return _is(command, nvme.Admin.FORMAT)


def _sets_feature(command: Command) -> bool:
    if isinstance(command, AtaCommand):
        return ata.task_file(command).command == ata.Op.SET_FEATURES
    return _is(command, nvme.Admin.SET_FEATURES)


class Settings:
    def __init__(self, channel: Channel, interface: Callable[[], Interface]) -> None:
        self._channel, self._interface = channel, interface
        address, folder, host = channel.backend.address, channel.evidence.folder, journal.on_host(channel)
        copies = (folder and folder.parent / journal.JOURNAL, host and host / f"{time.time_ns()}.json")
        self._journal = journal.Journal(
            serial=address.serial, namespace=address.namespace, copies=list(filter(None, copies))
        )

    def undo_with(self, command: Command, what: str | None = None) -> None:
        """The first command for each `what` counts, since it has the value that the test found."""
        self._channel.guard.require_for(command)
        if (what := what or repr(command)) not in self._journal.undo:
            self._journal.undo[what] = command
            self._journal.save()

    def send(self, command: Command, timeout_s: float | None = None, *, check: bool = True) -> Reply:
        """For any command that may change a setting, the layout, or whether a block can be read."""
        channel, known = self._channel, set(self._journal.undo)
        channel.guard.require_for(command)
        undo = dict(self._undo_for(command))
        for what, each in undo.items():
            self.undo_with(each, what)
        if manages := isinstance(command, NvmeCommand) and nvme.effect(command) == Effect.REFORMAT:
            self._journal.namespaces = self._journal.namespaces or namespaces.now(channel)
            self._journal.save()
        reply = self._send(command, timeout_s)
        if manages and isinstance(command, NvmeCommand) and self._journal.namespaces:
            namespaces.note(channel, self._journal.namespaces, command, reply)
            self._journal.save()
        if not reply.ok:
            if fresh := undo.keys() - known:
                self._journal.refused |= fresh
                self._journal.save()
            if check:
                raise failure(command, reply)
            return reply
        self._journal.refused -= undo.keys()
        is_clock = isinstance(command, NvmeCommand) and command.cdw10 & 0xFF == _TIMESTAMP
        if _sets_feature(command) and not undo and not is_clock:
            channel.evidence.note("The test set a feature that ssdgate cannot read, or put back.")
        return reply

    def _send(self, command: Command, timeout_s: float | None) -> Reply:
        channel = self._channel
        if not is_format(command):
            return channel.send(command, timeout_s, check=False)
        with channel.provoking_kernel():
            reply = channel.send(command, timeout_s or channel.deadlines.erase, check=False)
            channel.fill_state.forget()
            self._interface().identify()
        channel.rescan_namespaces()
        return reply

    def _undo_for(self, command: Command) -> _Undo:
        if isinstance(command, AtaCommand):
            registers = ata.task_file(command)
            if registers.command == ata.Op.SET_FEATURES:
                yield from self._ata_feature(registers)
            elif registers.command == _ATA_WRITE_UNCORRECTABLE:
                yield from self._rewrite(registers.lba, registers.count or 0x10000)
        elif _is(command, nvme.Admin.SET_FEATURES):
            yield from self._nvme_feature(command)
        elif _is(command, nvme.Io.WRITE_UNCORRECTABLE):
            yield from self._rewrite(command.cdw10 | command.cdw11 << 32, (command.cdw12 & 0xFFFF) + 1)
        elif self._channel.guard.changes_format(command):
            yield from self._formats(command)

    def _nvme_feature(self, command: NvmeCommand) -> _Undo:
        if (feature := command.cdw10 & 0xFF) not in _SELECTORS:
            return
        chosen = command.cdw11 & _SELECTORS[feature]
        nsid = (
            self._channel.backend.address.namespace if command.nsid == nvme.ALL_NAMESPACES else command.nsid
        )
        # The saved value is put back first, since saving it sets the current one too.
        for select, save in [(0, 0), (_SAVED, _SAVE)] if command.cdw10 & _SAVE else [(0, 0)]:
            for asked in dict.fromkeys((command.nsid, nsid or 0)):
                ask = nvme.get_feature(feature, nsid=asked, cdw11=chosen, select=select)
                if (reply := self._channel.send(ask, check=False)).ok:
                    words = (nvme.Admin.SET_FEATURES, asked, feature | save, reply.result | chosen)
                    what = f"feature {feature | save:#x} {chosen:#x} of namespace {asked:#x}"
                    yield what, NvmeCommand(_PUT_BACK, True, *words, payload=reply.data)
                    break

    def _ata_feature(self, registers: ata.TaskFile) -> _Undo:
        page = self._channel.confirm_serial()
        for on, off, word, bit in _SWITCHES:
            which = registers.count if on == _SATA_FEATURE else 0
            if registers.features in (on, off) and which < 8:
                was_on = number(page, 2 * word, 2) >> bit + which & 1
                back = (on if was_on else off, page[2 * 91] if on == _APM else which)
                yield (
                    f"feature {on:#x} {which}",
                    ata.wrap(_PUT_BACK, ata.TaskFile(ata.Op.SET_FEATURES, *back)),
                )

    def _rewrite(self, lba: int, blocks: int) -> _Undo:
        """Whole mapping units, since a drive may spoil all of one. A faulty one may wrap the address."""
        interface = self._interface()
        identity = interface.identity
        unit = max(1, nvme.PAGE // identity.block_size)
        if lba >= identity.blocks:
            lba %= 2**32
        first, end = lba - lba % unit, min(lba + blocks + -(lba + blocks) % unit, identity.blocks)
        for at, count in split(first, end - first, interface.limits.transfer_blocks):
            command = interface.write(at, bytes(count * identity.block_size), False)
            what = f"{count} blocks of {identity.block_size} at {at}"
            yield what, replace(command, name=f"make {count} at {at} readable again")

    def _formats(self, command: NvmeCommand) -> _Undo:
        channel, reach = self._channel, self._channel.guard.reach
        own = channel.backend.address.namespace or 1
        is_one = command.nsid in (reach.namespaces or ()) and not reach.format_reaches_all
        for nsid in {command.nsid} if is_one else {own, *(reach.namespaces or ())}:
            page = channel.probe(nvme.identify(nvme.Identify.NAMESPACE, nsid))
            if nsid not in channel.guard.created and page and any(page):
                with channel.watching():
                    layout = nvme.format_layout(nvme_identify.namespace(page))
                name = "put the LBA format back"
                yield f"format of namespace {nsid}", NvmeCommand(name, True, nvme.Admin.FORMAT, nsid, layout)

    def take_over(self, path: Path) -> None:
        """From a run that was killed. It refuses before anything is sent if a permission is missing."""
        if found := journal.read(path):
            address = self._channel.backend.address
            if (found.serial, found.namespace) != (address.serial, address.namespace):
                raise Refused(f"{path} is for another drive or namespace. Name that one with --drive.")
            self._journal = found
            self._channel.guard.created |= set(found.namespaces.created if found.namespaces else ())
            for command in found.undo.values():
                if not is_format(command) or self._channel.guard.changes_format(command):
                    self._channel.guard.require_for(command)
            if found.namespaces:
                self._channel.guard.require(Effect.REFORMAT, all_namespaces=True)

    def put_back(self) -> None:
        """The last change first."""
        channel, entries = self._channel, self._journal
        if not entries.undo and not entries.namespaces:
            return
        failures = []
        for what, command in reversed(entries.undo.items()):
            if is_format(command) and not channel.guard.changes_format(command):
                continue
            # A drive that refused the test's change may refuse this one too.
            if not (reply := self._send(command, None)).ok and what not in entries.refused:
                failures.append(failure(command, reply))
        if entries.namespaces:
            namespaces.put_back(channel, entries.namespaces)
            self._interface().identify()
        channel.backend.rescan()
        if failures:
            raise failures[0]
        entries.delete()
        entries.undo, entries.namespaces = {}, None
