"""What a run was asked for, and what each drive and the ledger say to each other about it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ssdgate.drive.guard import Permissions
from ssdgate.policy.model import Policy
from ssdgate.record.base import Model
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.station.bench_file import Seat
from ssdgate.station.flashing import Firmware
from ssdgate.station.station import Station


@dataclass(frozen=True)
class Request:
    """The same for every drive of a run."""

    policy: Policy
    seed: int
    folder: Path
    permissions: Permissions
    transport: str | None
    firmware: Firmware
    only_plan: bool = False

    def open(self, seat: Seat) -> Station:
        return Station(
            seat.name,
            self.permissions,
            self.policy,
            self.seed,
            self.folder,
            self.transport,
            self.firmware,
            seat.switch,
        )


class Offer(Model):
    """An open drive, and the tests that it would run."""

    drive: DriveResult
    tests: list[TestResult]
    left_out: dict[str, str]
    partial: bool


class Admission(Model):
    pending: list[str]
    """The tests to run: in a resumed run, those that are left."""
    resumed: DriveResult | None = None
    """The drive as the interrupted run knew it."""


class Clerk(Protocol):
    """The ledger, as one drive sees it. In a lot it is in another process, perhaps on another host."""

    def admit(self, offer: Offer) -> Admission: ...

    def begin(self) -> None:
        """Returns once every drive is ready and the record exists. Nothing is written before."""

    def starting(self, test: TestResult) -> None: ...

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        """Like `starting`, it raises CannotRecord where the run must stop."""

    def progress(self, phase: str, left_s: float | None, iops: float | None) -> None: ...

    def say(self, text: str) -> None: ...
