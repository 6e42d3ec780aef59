"""The shape of bisect.json, which `--json` prints and `--resume` reads. It holds no permission."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from ssdgate.errors import CannotRecord, Refused
from ssdgate.record.base import Model
from ssdgate.record.folder import write_atomically
from ssdgate.text import read_text

STATE = "bisect.json"
MOST_REPEATS = 1000
UNFINISHED = "the search did not finish"
_MAX_BYTES = 64 * 2**20


class Request(Model):
    working_folder: str
    """Paths are relative to this."""
    tests: list[str] = Field(min_length=1)
    images: list[str] = Field(min_length=2)
    options: dict[str, list[str]]
    """Those of `ssdgate run` that each run gets, with their values."""
    seed: int
    repeat: int = Field(ge=1, le=MOST_REPEATS)
    regression: bool
    sha256: dict[str, str]
    """Of each image."""
    policy_sha256: str

    def option(self, flag: str) -> str | None:
        return next(iter(self.options.get(flag, ())), None)


class Step(Model):
    """One `ssdgate run`."""

    image: str
    folder: str
    seed: int
    flash_only: bool = False
    outcome: Literal["good", "bad", "skipped", "flashed", "interrupted"] = "interrupted"
    reason: str = ""
    flash: Literal["confirmed", "unchanged", "failed"] | None = None
    revision: str | None = None
    """What the drive reported after the flash; None if it did not answer."""
    failed: list[str] = Field(default=[])
    """The tests that failed or regressed."""


class Subject(Model):
    """What the first run found. All others must be about the same."""

    drive: str
    """A name that a restart does not change."""
    serial: str
    simulated: bool
    tests: list[str]


class Firmware(Model):
    revision: str | None = None
    image: str | None = None


class Bisection(Model):
    format: Literal[1] = 1
    verdict: Literal["pass", "inconclusive"] = "inconclusive"
    """Of the search: `pass` where it has found the first bad image."""
    reason: str = UNFINISHED
    finished: bool = False
    first_bad: str | None = None
    last_good: str | None = None
    suspects: list[str] = Field(default=[])
    """The first bad image is one of these."""
    left_with: Firmware = Field(default_factory=Firmware)
    warnings: list[str] = Field(default=[])
    runs: list[Step] = Field(default=[])
    subject: Subject | None = None
    request: Request

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def save(self, folder: Path) -> None:
        try:
            write_atomically(folder / STATE, self.model_dump_json(indent=1) + "\n")
        except OSError as error:
            raise CannotRecord(f"cannot write to {folder}: {error.strerror}. Make room.") from None


def open_bisection(folder: Path) -> Bisection:
    if not (folder / STATE).is_file():
        raise Refused(f"{folder} holds no {STATE}. Name the --out folder of `ssdgate bisect`.")
    try:
        found = Bisection.model_validate_json(read_text(folder / STATE, _MAX_BYTES))
        images = set(found.request.images)
        if images != found.request.sha256.keys() or any(step.image not in images for step in found.runs):
            raise ValueError
    except ValueError:
        raise Refused(f"{folder / STATE} is damaged, or of a later release. Start a new search.") from None
    for step in found.runs:  # the folder may have been moved
        step.folder = str(folder / Path(step.folder).name)
    return found
