"""Stamped writes with a journal that is kept off the drive, and what a power cut has made of them."""

import itertools
import json
import os
import random
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from ssdgate import Drive, Mismatch, Region
from ssdgate.extend import Refused, stamp

FORMAT = 1
_PLACES = 16
_WRITE_BYTES = (512, 4096, 4096, 4096, 16384, 65536, 131072)
_FLUSH_SHARE, _FUA_SHARE = 1 / 24, 1 / 48
_MOST_COMMANDS = 400


@dataclass
class ExpectedData:
    """What each block may hold after a cut, as generations by LBA: the flushed one or any unflushed one."""

    serial: str
    run: int
    block_size: int
    flushed: dict[int, int] = field(default_factory=dict)
    unflushed: dict[int, list[int]] = field(default_factory=dict)
    """Sent since, answered or not."""
    acknowledged: dict[int, int] = field(default_factory=dict)
    """The latest answered one, where that is unflushed."""

    def enter(self, entry: dict[str, Any]) -> None:
        """Other events, such as `cut`, change nothing."""
        event, generation = entry["event"], entry.get("generation", 0)
        lbas = range(entry["lba"], entry["lba"] + entry["blocks"]) if "lba" in entry else range(0)
        if event == "sent":
            for lba in lbas:
                self.unflushed.setdefault(lba, []).append(generation)
        elif event == "acknowledged" and not entry["fua"]:
            self.acknowledged |= dict.fromkeys(lbas, generation)
        elif event in ("acknowledged", "found"):
            self._settle(dict.fromkeys(lbas, generation))
        elif event == "flushed":
            self._settle(dict(self.acknowledged))

    def _settle(self, generations: dict[int, int]) -> None:
        self.flushed |= generations
        for lba in generations:
            self.unflushed.pop(lba, None)
            self.acknowledged.pop(lba, None)


def read_journal(path: Path) -> ExpectedData:
    """As it stood at the last whole line: a host that crashed may have left half of one."""
    try:
        with path.open(encoding="utf-8") as file:
            entries = (json.loads(line) for line in file if line.endswith("\n"))
            header = next(entries)
            if header["format"] != FORMAT:
                raise Refused(f"{path} has format {header['format']!r}, not {FORMAT}. Upgrade ssdgate.")
            expected = ExpectedData(header["serial"], int(header["run"], 16), header["block_size"])
            for entry in entries:
                expected.enter(entry)
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, StopIteration):
        raise Refused(f"{path} is not a power-loss journal, or is damaged.") from None
    return expected


@dataclass
class Losses:
    at_rest: list[Mismatch] = field(default_factory=list)
    flushed: list[Mismatch] = field(default_factory=list)
    acknowledged: list[Mismatch] = field(default_factory=list)
    """Every written block that lacks its latest acknowledged data."""
    garbled: list[Mismatch] = field(default_factory=list)
    """Unflushed blocks that hold neither old data nor new."""

    @property
    def damage(self) -> bool:
        """What no drive may do, protected or not."""
        return bool(self.at_rest or self.flushed or self.garbled)


class Journal:
    """It begins by stamping places across the drive: in each, a busy part between two that stay at rest."""

    def __init__(self, drive: Drive, span: int, file: IO[str]) -> None:
        self._drive, self._random = drive, drive.random
        serial, run = drive.identity.serial, secrets.randbits(64)
        self._expected = ExpectedData(serial, run, drive.block_size)
        self._generations = itertools.count(1)
        self._has_fua = drive.supports("fua")
        self._cuts = 0
        self.flushes = True
        self._file = file
        header = {"format": FORMAT, "serial": serial, "run": f"{run:x}", "block_size": drive.block_size}
        self._file.write(json.dumps(header) + "\n")
        half = max(1, min(span, drive.capacity // 4) // drive.block_size // _PLACES // 2)
        self._places = drive.spread(_PLACES, 4 * half)
        self._busy = [drive.blocks(place.lba + half, 2 * half) for place in self._places]
        for place in self._places:
            for part in place.split(drive.limits.transfer_blocks):
                self._write(part.lba, part.blocks)
        self.flush()

    def _enter(self, event: str, **fields: object) -> None:
        entry = {"event": event, **fields}
        self._file.write(json.dumps(entry) + "\n")
        self._expected.enter(entry)

    def _write(self, lba: int, blocks: int, *, fua: bool = False) -> None:
        expected, generation = self._expected, next(self._generations)
        labels = (stamp.Label(expected.run, at, generation) for at in range(lba, lba + blocks))
        data = b"".join(stamp.block(label, expected.block_size) for label in labels)
        self._enter("sent", lba=lba, blocks=blocks, generation=generation)
        self._drive.write(lba, data, fua=fua)
        self._enter("acknowledged", lba=lba, blocks=blocks, generation=generation, fua=fua)

    def flush(self) -> None:
        self._drive.flush()
        self._enter("flushed")

    def step(self) -> None:
        """One seeded command: a write of 512 B to 128 KiB, now and then with FUA; or a flush."""
        dice, drive = self._random, self._drive
        if dice.random() < _FLUSH_SHARE and self.flushes:
            return self.flush()
        area = dice.choice(self._busy)
        wanted = max(1, dice.choice(_WRITE_BYTES) // drive.block_size)
        blocks = min(wanted, area.blocks, drive.limits.transfer_blocks)
        lba = area.lba + dice.randrange(area.blocks - blocks + 1)
        return self._write(lba, blocks, fua=dice.random() < _FUA_SHARE and self._has_fua)

    def write_until_cut(self) -> None:
        """Up to the seeded moment at which the switch is to be thrown."""
        self._cuts += 1
        # However long a switch takes, it draws nothing from the seeds of later cuts.
        self._random = random.Random(self._drive.random.getrandbits(64))
        os.fsync(self._file.fileno())
        for _ in range(self._random.randint(_MOST_COMMANDS // 20, _MOST_COMMANDS)):
            self.step()
        self._enter("cut", number=self._cuts)

    def _blocks(self, place: Region) -> Iterator[tuple[int, bytes]]:
        size = place.block_size
        for part in place.split(self._drive.limits.transfer_blocks):
            data = self._drive.read(part.lba, part.blocks)
            for index, lba in enumerate(part.lbas):
                yield lba, data[index * size : (index + 1) * size]

    def verify(self) -> Losses:
        """Reads every block back. What an unflushed one holds now, it must keep through the next cut."""
        os.fsync(self._file.fileno())
        expected, losses, found = self._expected, Losses(), {}
        for place, busy in zip(self._places, self._busy, strict=True):
            for lba, data in self._blocks(place):
                flushed, later = expected.flushed[lba], expected.unflushed.get(lba, ())
                promised = expected.acknowledged.get(lba, flushed)
                for held in (flushed, *later):
                    if data == stamp.block(stamp.Label(expected.run, lba, held), len(data)):
                        if later:
                            found[lba] = held
                        if held < promised:
                            losses.acknowledged.append(self._mismatch(lba, data, promised))
                        break
                else:
                    wrong = self._mismatch(lba, data, flushed)
                    if not busy.lba <= lba < busy.lba + busy.blocks:
                        losses.at_rest.append(wrong)
                        continue
                    # Older than the flushed data, it has lost that too.
                    (losses.garbled if later and wrong.kind != "stale" else losses.flushed).append(wrong)
                    losses.acknowledged.append(wrong)
        self._enter_found(found)
        return losses

    def _mismatch(self, lba: int, data: bytes, generation: int) -> Mismatch:
        damage = stamp.diagnose(data, stamp.Label(self._expected.run, lba, generation))
        assert damage
        return Mismatch(lba, damage[0], ", ".join(filter(None, (damage[1], f"after cut {self._cuts}"))))

    def _enter_found(self, found: dict[int, int]) -> None:
        runs = itertools.groupby(enumerate(found), lambda pair: (pair[1] - pair[0], found[pair[1]]))
        for (_, generation), run in runs:
            lbas = [lba for _, lba in run]
            self._enter("found", lba=lbas[0], blocks=len(lbas), generation=generation)
