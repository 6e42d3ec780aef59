"""The firmware that a run is about: what to flash first, and what must then be running."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ssdgate.access.channel import Channel
from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.drive.drive import Drive
from ssdgate.drive.firmware import Image, Update
from ssdgate.drive.stamps import Stamps
from ssdgate.drive.updater import Updater
from ssdgate.errors import BenchError, NotRun, Refused, Unsupported
from ssdgate.interfaces.base import Interface
from ssdgate.policy.model import Policy
from ssdgate.run.health_check import HealthWatch
from ssdgate.verdict.gate import Gate
from ssdgate.workload.kinds import Work

# How often Linux asks a drive whether its activation has ended.
_KERNEL_POLL_S = 0.1


@dataclass(frozen=True)
class UpdateTarget:
    drive: Drive
    gate: Gate
    channel: Channel
    interface: Interface
    policy: Policy
    health: HealthWatch

    def download(self, image: Image | None) -> Updater:
        if image is None:
            raise NotRun("no firmware image was given. Give --firmware IMAGE")
        self.drive.require("firmware-update")
        return Updater(self.channel, self.interface, image, self.policy.firmware).download()


def _require_activated(update: Update) -> None:
    if update.pending:
        raise NotRun(
            f"reset required: the drive took the image, and may run {update.after} until a {update.reset}. "
            "Give the bench a power switch; or power-cycle the drive, "
            "then run with --expect-firmware and without --firmware."
        )


@dataclass(frozen=True)
class Firmware:
    """What `--firmware`, `--previous-firmware` and `--expect-firmware` gave. Each may be None."""

    candidate: Image | None = None
    previous: Image | None = None
    expected: str | None = None
    _in_test: Callable[[], UpdateTarget | None] | None = field(default=None, repr=False, compare=False)

    def _target(self) -> UpdateTarget:
        if target := self._in_test and self._in_test():
            return target
        raise Refused("a firmware update needs the `drive` fixture. Add it to the test.")

    def update_and_check(self, image: Image | None, *, changes: bool = False) -> Update:
        """Updates, and checks that data and SMART counters survive. `changes` expects another revision."""
        target = self._target()
        drive, stamps = target.drive, Stamps(target.drive)
        stamps.write(*drive.spread(16, blocks=8))
        drive.flush()
        before, began_s = drive.health(), drive.now()

        update = target.download(image).activate(changes=changes)

        _require_activated(update)
        target.gate.none_of("firmware.data_survives", stamps.mismatches())
        fallen = target.health.fallen(before, drive.health(), began_s)
        target.gate.none_of("firmware.counters_survive", fallen)
        return update

    def update_under_load(
        self, image: Image | None, load: Work, around: float
    ) -> tuple[Update, Reading | None]:
        """Runs `load` for `around` seconds before and after the activation.

        Returns the update and the longest stall, without the time that the kernel may have added to it.
        """
        target = self._target()
        drive, updater = target.drive, target.download(image)
        if updater.action in ("segmented", "whole"):  # other commands may discard such a download
            raise Unsupported(
                f"activation under load with firmware.action {updater.action!r}: it takes mode 0Eh"
            )
        with drive.running(load) as job:
            drive.sleep(around)
            update = updater.activate()
            drive.sleep(around)
        if update.pending:
            _require_activated(replace(update, pending=not target.channel.cycle_power()))
            raise Unsupported("firmware activation without a power cycle")

        if (stall := job.trace.max_stall) is None:
            return update, None
        added_s = min(updater.held_s, _KERNEL_POLL_S) if drive.supports("nvme") else 0
        own = StallReading(max(0, stall - added_s))
        vars(own).update(vars(stall), floor=stall.floor - added_s, ceiling=stall.ceiling - added_s)
        return update, own


def flash_candidate(drive: Drive, gate: Gate, firmware: Firmware) -> None:
    """The run's first step. Unless it shows that the candidate runs, no test follows."""
    if image := firmware.candidate:
        # First, so that a failed update names its image too.
        drive.note(f"{image.name} has the SHA-256 {image.sha256}.")
    update = firmware.update_and_check(image, changes=firmware.expected != drive.identity.firmware)
    drive.note(f"The drive ran {update.before} before the update, and {update.after} after it.")
    if firmware.expected is not None:
        detail = f"the drive runs {update.after}, not {firmware.expected}"
        gate.that("firmware.expected_revision", update.after == firmware.expected, detail)
    elif update.after == update.before:
        raise BenchError(
            f"the drive still reports {update.after}, so it may run the old firmware. "
            "If that is the image's own revision, say so with --expect-firmware."
        )
