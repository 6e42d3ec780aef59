"""The one record of a run, from the drives' offers to the verdict."""

import shlex
from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from ssdgate import options
from ssdgate.comparison.comparable import require_comparable
from ssdgate.comparison.spread import lot_of
from ssdgate.errors import CannotRecord, Refused
from ssdgate.policy.model import resolved
from ssdgate.record.folder import timestamp
from ssdgate.record.model import DriveResult, Invocation, RunComparison, RunRecord, TestResult
from ssdgate.record.stored import StoredRun
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.station import resume
from ssdgate.station.bench_file import Seat
from ssdgate.station.flashing import STEP_ID
from ssdgate.station.outcome import use_of, waivers_for
from ssdgate.station.recorder import Recorder
from ssdgate.station.request import Admission, Offer, Request


def _lasting_name(seat: Seat, drive: DriveResult) -> str:
    """A path can mean another drive after a reboot."""
    if not seat.name.startswith("/") and (drive.simulated or seat.name.startswith(drive.serial)):
        return seat.name
    return f"{drive.serial}:{drive.namespace}" if drive.namespace else drive.serial


class Ledger:
    def __init__(
        self,
        request: Request,
        invocation: Invocation,
        permissions: Sequence[str],
        baselines: Sequence[StoredRun],
        earlier: StoredRun | None,
        set_exit_code: Callable[[int], None],
    ) -> None:
        self.request, self.invocation, self.baselines, self.earlier = request, invocation, baselines, earlier
        self.permissions, self._set_exit_code = permissions, set_exit_code
        self._offers: dict[str, tuple[Seat, Offer]] = {}
        self._pending: dict[str, list[str]] = {}
        self.recorder: Recorder | None = None
        if earlier:
            resume.require_unaltered(earlier.folder)
            resume.require_same_request(earlier.record, request, invocation)

    def admit(self, seat: Seat, offer: Offer) -> Admission:
        serial = offer.drive.serial
        if serial in self._offers:
            raise Refused(f"{self._offers[serial][0]} and {seat} share the serial number {serial}. Name one.")
        offer.drive.host, offer.drive.labels = seat.host.name if seat.host else None, seat.labels
        admission = Admission(pending=[test.id for test in offer.tests])
        if self.earlier:
            first = self.earlier.record.invocation
            same = first is not None and first.pytest_words == self.invocation.pytest_words
            admission = resume.admit(self.earlier.record, offer, same_targets=same)
        self._offers[serial], self._pending[serial] = (seat, offer), admission.pending
        return admission

    @property
    def has_work(self) -> bool:
        return any(self._pending.values())

    def _new_record(self, seats: Sequence[Seat]) -> RunRecord:
        placed = sorted(self._offers.values(), key=lambda pair: seats.index(pair[0]))
        offers = [offer for _, offer in placed]
        names = [_lasting_name(seat, offer.drive) for seat, offer in placed]
        return RunRecord(
            partial=any(offer.partial for offer in offers),
            seed=self.request.seed,
            started=timestamp(),
            version=metadata.version("pytest-ssdgate"),
            policy=resolved(self.request.policy),
            bench=offers[0].drive.bench,
            drives=[offer.drive for offer in offers],
            tests=[test for offer in offers for test in offer.tests],
            left_out={name: option for offer in offers for name, option in offer.left_out.items()},
            invocation=self.invocation.model_copy(update={"drives": names}),
        )

    def begin(self, seats: Sequence[Seat]) -> list[DriveResult]:
        """The last chance to refuse."""
        record = self.earlier.record if self.earlier else self._new_record(seats)
        if self.baselines:
            require_comparable(self.baselines, record)
        if self.earlier:
            try:
                resume.note_interruption(self.earlier, self._pending)
            except OSError as error:
                raise Refused(
                    f"cannot write to {self.earlier.folder}: {error.strerror}. Make room."
                ) from None
        self.recorder = Recorder(self.request.folder, record, resumed=bool(self.earlier))
        self._settled()
        return [drive for drive in record.drives if drive.serial in self._offers]

    def _settled(self) -> None:
        assert self.recorder
        self._set_exit_code(EXIT_CODES[self.recorder.record.verdict])

    def _require_recorded(self) -> None:
        assert self.recorder
        if self.recorder.trouble:
            raise CannotRecord(self.recorder.trouble)

    def starting(self, test: TestResult) -> None:
        assert self.recorder
        self._require_recorded()
        self.recorder.starting(test)
        self._require_recorded()

    def ended(self, result: TestResult, drive: DriveResult) -> None:
        assert self.recorder
        seat, _ = self._offers[result.drive]
        words = [f"--drive={seat.name}", *self.permissions, *options.to_repeat(self.invocation.options)]
        target = "firmware" if result.id == STEP_ID else result.id
        result.repeat = shlex.join(["ssdgate", "run", target, *words, f"--seed={self.request.seed}"])
        if result.id == STEP_ID:
            known = next(each for each in self.recorder.record.drives if each.serial == result.drive)
            for name in ("model", "firmware", "firmware_sha256", "capabilities"):
                setattr(known, name, getattr(drive, name))
        self.recorder.add(result)
        self._settled()
        self._require_recorded()

    def store(self, name: Path, at: int, content: bytes) -> None:
        """A piece of the evidence of another host."""
        assert self.recorder
        path = self.request.folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab" if at else "wb") as file:
                file.write(content)
        except OSError as error:
            self.recorder.give_up(error)
        self._require_recorded()

    def cut_off(self, seat: Seat, reason: str) -> None:
        """Says why the tests that are left of this drive did not run."""
        serial = next((name for name, (each, _) in self._offers.items() if each is seat), None)
        if self.recorder and serial:
            self.recorder.cut_off(serial, reason)

    def _compare(self, run: StoredRun) -> RunComparison:
        from ssdgate.comparison.compare import compare  # on need: the statistics are slow to load

        try:
            return compare(self.baselines, run, self.request.policy.compare)
        except Refused as refusal:
            # Too late to refuse, and the run itself must not be lost.
            names = [str(baseline.folder) for baseline in self.baselines]
            return RunComparison(verdict="inconclusive", reason=str(refusal), baselines=names, changes=[])

    def finish(self, *, completed: bool) -> StoredRun:
        assert self.recorder
        record = self.recorder.record
        record.waivers = [
            use_of(waiver, drive.serial, record.tests)
            for drive in record.drives
            for waiver in waivers_for(self.request.policy, drive)
        ]
        run = StoredRun(self.recorder.folder, record)
        if self.baselines and completed:
            record.comparison = self._compare(run)
        if len(record.drives) > 1:
            record.lot = lot_of(record)
        self.recorder.finish(completed=completed)
        self._settled()
        return run
