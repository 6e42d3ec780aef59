"""The one record of a run, from the drives' offers to the verdict."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from ssdgate.bench.file import DriveSlot
from ssdgate.comparison.comparable import require_comparable
from ssdgate.comparison.spread import lot_of
from ssdgate.errors import Refused
from ssdgate.policy.model import resolved
from ssdgate.record.folder import timestamp
from ssdgate.record.model import (
    FLASH_ID,
    FLASH_SUITE,
    DriveResult,
    Invocation,
    RunComparison,
    RunRecord,
    TestResult,
)
from ssdgate.record.stored import StoredRun
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.run import resume
from ssdgate.run.record_writer import RecordWriter
from ssdgate.run.run_options import DrivePlan, RunOptions, TestsToRun
from ssdgate.verdict.outcome import use_of, waivers_for


def _lasting_name(slot: DriveSlot, drive: DriveResult) -> str:
    """A path can mean another drive after a reboot."""
    if not slot.name.startswith("/") and (drive.simulated or slot.name.startswith(drive.serial)):
        return slot.name
    return f"{drive.serial}:{drive.namespace}" if drive.namespace else drive.serial


@dataclass
class Coordinator:
    run_options: RunOptions
    invocation: Invocation
    permissions: Sequence[str]
    baselines: Sequence[StoredRun]
    earlier: StoredRun | None
    _set_exit_code: Callable[[int], None]
    labels: dict[str, str]

    def __post_init__(self) -> None:
        self._drive_plans: dict[str, tuple[DriveSlot, DrivePlan]] = {}
        self._pending: dict[str, list[str]] = {}
        self.writer: RecordWriter | None = None
        if self.earlier:
            resume.require_unaltered(self.earlier.folder)
            resume.require_same_request(self.earlier.record, self.run_options, self.invocation)

    def admit(self, slot: DriveSlot, drive_plan: DrivePlan) -> TestsToRun:
        serial = drive_plan.drive.serial
        if twin := self._drive_plans.get(serial):
            raise Refused(f"{twin[0]} and {slot} share the serial number {serial}. Name one.")
        drive_plan.drive.host, drive_plan.drive.labels = slot.host.name if slot.host else None, slot.labels
        to_run = TestsToRun(pending=[test.id for test in drive_plan.tests])
        if self.earlier:
            first = self.earlier.record.invocation
            same = first is not None and first.pytest_words == self.invocation.pytest_words
            to_run = resume.admit(self.earlier.record, drive_plan, same_targets=same)
        self._drive_plans[serial], self._pending[serial] = (slot, drive_plan), to_run.pending
        return to_run

    @property
    def has_work(self) -> bool:
        return any(self._pending.values())

    def _new_record(self, slots: Sequence[DriveSlot]) -> RunRecord:
        placed = sorted(self._drive_plans.values(), key=lambda pair: slots.index(pair[0]))
        drive_plans = [drive_plan for _, drive_plan in placed]
        names = [_lasting_name(slot, drive_plan.drive) for slot, drive_plan in placed]
        return RunRecord(
            partial=any(drive_plan.partial for drive_plan in drive_plans),
            seed=self.run_options.seed,
            started=timestamp(),
            version=metadata.version("pytest-ssdgate"),
            policy=resolved(self.run_options.policy),
            bench=drive_plans[0].drive.bench,
            drives=[drive_plan.drive for drive_plan in drive_plans],
            tests=[test for drive_plan in drive_plans for test in drive_plan.tests],
            left_out={name: option for each in drive_plans for name, option in each.left_out.items()},
            plugins={name: it for each in drive_plans for name, it in each.plugins.items()},
            invocation=self.invocation.model_copy(update={"drives": names}),
        )

    def begin(self, slots: Sequence[DriveSlot]) -> list[DriveResult]:
        """The last chance to refuse."""
        record = self.earlier.record if self.earlier else self._new_record(slots)
        record.labels |= self.labels
        if self.baselines:
            require_comparable(self.baselines, record)
        if earlier := self.earlier:
            try:
                resume.note_interruption(earlier, self._pending)
            except OSError as error:
                raise Refused(f"cannot write to {earlier.folder}: {error.strerror}. Make room.") from None
        self.writer = RecordWriter(self.run_options.folder, record, resumed=bool(self.earlier))
        self._settled()
        return [drive for drive in record.drives if drive.serial in self._drive_plans]

    def _settled(self) -> None:
        assert self.writer
        self._set_exit_code(EXIT_CODES[self.writer.record.verdict])

    def starting(self, test: TestResult) -> None:
        assert self.writer
        self.writer.require_recorded()
        self.writer.starting(test)
        self.writer.require_recorded()

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        assert self.writer
        slot, _ = self._drive_plans[result.drive]
        # One test cannot be compared with a whole run, and is not a build of its history.
        lasting = [it for it in self.invocation.options if not it.startswith(("--baseline=", "--label="))]
        words = [f"--drive={slot.name}", *self.permissions, *lasting]
        target = FLASH_SUITE if result.id == FLASH_ID else result.id
        result.repeat = shlex.join(["ssdgate", "run", target, *words, f"--seed={self.run_options.seed}"])
        if result.id == FLASH_ID:
            known = next(each for each in self.writer.record.drives if each.serial == result.drive)
            for name in ("model", "firmware", "firmware_sha256", "capabilities"):
                setattr(known, name, getattr(drive, name))
        self.writer.add(result)
        self._settled()
        self.writer.require_recorded()

    def store(self, name: Path, at: int, content: bytes) -> None:
        """A piece of the evidence of another host."""
        assert self.writer
        path = self.run_options.folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if at else "wb") as file:
                file.write(content)
        except OSError as error:
            self.writer.give_up(error)
        self.writer.require_recorded()

    def cut_off(self, slot: DriveSlot, reason: str) -> None:
        """Says why the tests that are left of this drive did not run."""
        serial = next((name for name, (each, _) in self._drive_plans.items() if each is slot), None)
        if self.writer and serial:
            self.writer.cut_off(serial, reason)

    def _compare(self, run: StoredRun) -> RunComparison:
        from ssdgate.comparison.compare import compare  # on need: the statistics are slow to load

        try:
            return compare(self.baselines, run, self.run_options.policy.compare)
        except Refused as refusal:
            # Too late to refuse, and the run itself must not be lost.
            names = [str(baseline.folder) for baseline in self.baselines]
            return RunComparison(verdict="inconclusive", reason=str(refusal), baselines=names, changes=[])

    def finish(self, *, completed: bool) -> StoredRun:
        assert self.writer
        record = self.writer.record
        record.waivers = [
            use_of(waiver, drive.serial, record.tests)
            for drive in record.drives
            for waiver in waivers_for(self.run_options.policy, drive)
        ]
        run = StoredRun(self.writer.folder, record)
        # Resuming a run that had ended must not judge it again, by the rules of a later release.
        stands = record.comparison and record.comparison.verdict != "inconclusive" and not self.has_work
        if self.baselines and completed and not stands:
            record.comparison = self._compare(run)
        if len(record.drives) > 1:
            record.lot = lot_of(record)
        self.writer.finish(completed=completed)
        self._settled()
        return run
