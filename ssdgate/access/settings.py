"""The features that a test sets: journalled first, and put back when the test ends."""

import json
from pathlib import Path

from ssdgate.access.channel import Channel, failure
from ssdgate.errors import Refused
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.commands import AtaCommand, Command, NvmeCommand, number
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.record.folder import write_atomically

JOURNAL = "settings.json"
_SAVE, _SAVED = 1 << 31, 2
# NVMe features that read back as they are set, with the bits of cdw11 that choose among several.
_SELECTORS = {
    **dict.fromkeys((0x01, 0x02, 0x05, 0x06, 0x08, 0x0A, 0x0B, 0x0C, 0x10, 0x11, 0x16, 0x17), 0),
    0x04: 0x3F0000,
    0x09: 0xFFFF,
}
# ATA subcommands that enable and disable a feature, with its word and bit in IDENTIFY DEVICE.
_APM, _SATA_FEATURE = 0x05, 0x10
_SWITCHES = (
    *((0x02, 0x82, 85, 5), (0xAA, 0x55, 85, 6), (0x0B, 0x8B, 120, 1)),
    *((_APM, 0x85, 86, 3), (_SATA_FEATURE, 0x90, 79, 0)),
)

_Setting = tuple[int, int, int, str]
"""NVMe: cdw10, cdw11, the namespace and the data in hexadecimal. ATA: the features and the count."""


class Settings:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._earlier: dict[tuple[int, ...], _Setting] = {}
        folder = channel.evidence.folder
        self._journal = folder and folder.parent / JOURNAL

    def before(self, command: Command) -> None:
        """For any command that may set a feature."""
        if isinstance(command, NvmeCommand):
            is_setting = command.admin and command.opcode == nvme.Admin.SET_FEATURES
        else:
            is_setting = ata.task_file(command).command == ata.Op.SET_FEATURES
        if not is_setting:
            return
        self._channel.guard.require_for(command)
        found = self._of_nvme(command) if isinstance(command, NvmeCommand) else self._of_ata(command)
        if not found:
            self._channel.evidence.note("The test set a feature that ssdgate cannot read, or put back.")
        self._earlier = found | self._earlier
        if found and self._journal:
            entry = {"format": 1, "settings": list(self._earlier.values())}
            write_atomically(self._journal, json.dumps(entry) + "\n")

    def _of_nvme(self, command: NvmeCommand) -> dict[tuple[int, ...], _Setting]:
        feature, found = command.cdw10 & 0xFF, dict[tuple[int, ...], _Setting]()
        if feature not in _SELECTORS:
            return found
        chosen = command.cdw11 & _SELECTORS[feature]
        # The saved value first: saving it sets the current one too.
        for select, save in [(_SAVED, _SAVE), (0, 0)] if command.cdw10 & _SAVE else [(0, 0)]:
            ask = nvme.get_feature(feature, nsid=command.nsid, cdw11=chosen, select=select)
            if (reply := self._channel.send(ask, check=False)).ok:
                setting = (feature | save, reply.result | chosen, command.nsid, reply.data.hex())
                found[feature | save, chosen, command.nsid] = setting
        return found

    def _of_ata(self, command: AtaCommand) -> dict[tuple[int, ...], _Setting]:
        registers, page = ata.task_file(command), self._channel.confirm_serial()
        for on, off, word, bit in _SWITCHES:
            which = registers.count if on == _SATA_FEATURE else 0
            if registers.features in (on, off) and which < 8:
                was_on = number(page, 2 * word, 2) >> bit + which & 1
                return {(on, which): (on if was_on else off, page[2 * 91] if on == _APM else which, 0, "")}
        return {}

    def take_over(self, journal: Path) -> None:
        """From a run that was killed."""
        try:
            stored = json.loads(journal.read_bytes())["settings"]
            self._earlier = {
                (at,): (int(first), int(second), int(nsid), bytes.fromhex(data).hex())
                for at, (first, second, nsid, data) in enumerate(stored)
            }
        except FileNotFoundError:
            return
        except (OSError, ValueError, KeyError, TypeError):
            raise Refused(f"{journal} is damaged. Power-cycle the drive, and delete that file.") from None
        self._journal = journal

    def put_back(self) -> None:
        channel, name = self._channel, "put a setting back"
        for first, second, nsid, data in sorted(self._earlier.values(), key=lambda each: -each[0]):
            command: Command
            if channel.backend.address.interface == "nvme":
                words = (nvme.Admin.SET_FEATURES, nsid, first, second)
                command = NvmeCommand(name, True, *words, payload=bytes.fromhex(data))
            else:
                command = ata.wrap(name, ata.TaskFile(ata.Op.SET_FEATURES, first, second))
            # A drive that refused the test's change refuses this one too.
            refused_before = list(channel.evidence.expected_failures)
            if not (reply := channel.send(command, check=False)).ok and reply.words not in refused_before:
                raise failure(command, reply)
        if self._earlier:
            channel.backend.rescan()
            if self._journal:
                self._journal.unlink(missing_ok=True)
        self._earlier = {}
