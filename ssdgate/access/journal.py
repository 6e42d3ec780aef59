"""The commands that undo what a test has changed. They are on disk before the change is on the drive."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ssdgate.access.channel import Channel
from ssdgate.errors import Refused
from ssdgate.protocol.commands import Command
from ssdgate.record.folder import write_atomically
from ssdgate.text import file_name

JOURNAL = "settings.json"


class Namespaces(BaseModel):
    allocated: list[int]
    attached: list[int]
    created: list[int] = []


class Journal(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")

    format: Literal[1] = 1
    serial: str
    namespace: int | None
    undo: dict[str, Command] = {}
    """By what each puts back, in the order of the changes."""
    refused: set[str] = set()
    """Changes that the drive refused. A faulty one may still have made them."""
    namespaces: Namespaces | None = None
    copies: list[Path] = []
    """One is in the run's folder. The other is where `ssdgate recover` finds it, until the host restarts."""

    def save(self) -> None:
        for path in self.copies:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, self.model_dump_json() + "\n")

    def delete(self) -> None:
        for path in self.copies:
            path.unlink(missing_ok=True)


def on_host(channel: Channel) -> Path | None:
    """The folder of this drive's journals."""
    folder: Path | None = getattr(channel.backend, "journals", None)
    return folder and folder / file_name(channel.backend.address.serial)


def left_behind(channel: Channel) -> list[Path]:
    """By runs that were killed, the newest first."""
    folder = on_host(channel)
    return sorted(folder.glob("*.json"), reverse=True) if folder else []


def read(path: Path) -> Journal | None:
    try:
        journal = Journal.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValidationError):
        raise Refused(f"{path} is damaged. Power-cycle the drive, and delete that file.") from None
    # A run's folder can be moved or copied, and a path in it is no reason to delete another file.
    same = (each for each in journal.copies if each.is_file() and each.read_bytes() == path.read_bytes())
    journal.copies = list({path, *same})
    return journal
