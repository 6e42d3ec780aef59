"""What a run was asked for, and what each drive and the coordinator say to each other about it."""

import contextlib
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from pydantic import Field

from ssdgate.access.guard import Permissions
from ssdgate.bench.file import DriveSlot
from ssdgate.bench.switches import open_switch
from ssdgate.errors import BenchError, NoSuchDrive
from ssdgate.health.snapshot import Health
from ssdgate.policy.cost import Rates
from ssdgate.policy.model import Policy
from ssdgate.record.base import Model
from ssdgate.record.model import DriveResult, TestResult
from ssdgate.run.flash import Firmware
from ssdgate.run.open_drive import OpenDrive

_POWER_UP_POLL_S = 3


@dataclass(frozen=True)
class RunOptions:
    """The same for every drive of a run."""

    policy: Policy
    seed: int
    folder: Path
    permissions: Permissions
    transport: str | None
    firmware: Firmware
    only_plan: bool = False
    resumes: bool = False
    stops_on_failure: bool = False
    rates: Rates | None = None
    job_variables: dict[str, str] = field(default_factory=dict)

    def open(self, slot: DriveSlot) -> OpenDrive:
        try:
            return self._open(slot)
        except NoSuchDrive:
            if not (self.resumes and slot.switch) or self.only_plan:
                raise
        # The run may have been killed in the middle of a power cut.
        rules = self.policy.powerloss
        switch = open_switch(slot.switch, slot.name.partition(":")[0], rules.switch_deadline)
        try:
            switch.on()
        except Exception as error:
            raise BenchError(f"the power switch failed to switch on: {error}") from None
        give_up = time.monotonic() + rules.return_deadline
        while time.monotonic() < give_up:
            time.sleep(_POWER_UP_POLL_S)
            with contextlib.suppress(NoSuchDrive):
                return self._open(slot)
        return self._open(slot)

    def _open(self, slot: DriveSlot) -> OpenDrive:
        shared = self.permissions, self.policy, self.seed, self.folder, self.transport, self.firmware
        opened = OpenDrive(slot.name, *shared, slot, self.stops_on_failure)
        opened.rates, opened.job_variables = self.rates, self.job_variables
        return opened


class DrivePlan(Model):
    """An open drive, and the tests that it would run."""

    drive: DriveResult
    tests: list[TestResult]
    left_out: dict[str, str]
    partial: bool
    plugins: dict[str, str] = Field(default={})


class TestsToRun(Model):
    pending: list[str]
    """The tests to run: in a resumed run, those that are left."""
    resumed: DriveResult | None = None
    """The drive as the interrupted run knew it."""
    last_health: Health | None = None


class CoordinatorClient(Protocol):
    """The coordinator, as one drive sees it. In a lot it is in another process."""

    def admit(self, drive_plan: DrivePlan) -> TestsToRun: ...

    def begin(self) -> None:
        """Returns once every drive is ready and the record exists. Nothing is written before."""

    def starting(self, test: TestResult) -> None: ...

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        """Like `starting`, it raises CannotRecord where the run must stop."""

    def progress(self, phase: str, left_s: float | None, iops: float | None) -> None: ...

    def say(self, text: str) -> None: ...
