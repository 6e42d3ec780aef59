"""What each block may hold after a power cut, by the journal of what was sent and answered."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ssdgate.extend import Refused

FORMAT = 1


@dataclass
class ExpectedData:
    """Generations by LBA. A block may hold its flushed one or any unflushed one."""

    serial: str
    run: int
    block_size: int
    flushed: dict[int, int] = field(default_factory=dict)
    unflushed: dict[int, list[int]] = field(default_factory=dict)
    """Sent since, answered or not."""
    acknowledged: dict[int, int] = field(default_factory=dict)
    """The latest answered one, where that is unflushed."""

    def header(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "serial": self.serial,
            "run": f"{self.run:x}",
            "block_size": self.block_size,
        }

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
