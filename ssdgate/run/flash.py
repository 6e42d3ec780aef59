"""The firmware that a run is about: what to flash first, and what must then be running."""

from dataclasses import dataclass, replace

from ssdgate.analysis.reading import Reading, StallReading
from ssdgate.drive.counters import fallen
from ssdgate.drive.drive import Drive
from ssdgate.drive.firmware import Image, Update
from ssdgate.drive.stamps import Stamps, spread
from ssdgate.errors import BenchError, NotRun, Unsupported
from ssdgate.verdict.gate import Gate
from ssdgate.workload.kinds import Work

FLASH_ID = "firmware::flash"
# How often Linux asks a drive whether its activation has ended.
_KERNEL_POLL_S = 0.1


@dataclass(frozen=True)
class Firmware:
    """What `--firmware`, `--previous-firmware` and `--expect-firmware` gave."""

    candidate: Image | None = None
    previous: Image | None = None
    expected: str | None = None


def require_activated(update: Update) -> None:
    if update.pending:
        raise NotRun(
            f"reset required: the drive took the image, and may run {update.after} until a {update.reset}. "
            "Give the bench a power switch; or power-cycle the drive, "
            "then run with --expect-firmware and without --firmware."
        )


def update_and_check(drive: Drive, gate: Gate, image: Image | None, *, changes: bool = False) -> Update:
    """Data and SMART counters must survive an update. With `changes`, it is to another revision."""
    if image is None:
        raise NotRun("no firmware image was given. Give --firmware IMAGE")
    stamps = Stamps(drive)
    stamps.write(*spread(drive, 16, blocks=8))
    drive.flush()
    before, began_s = drive.health(), drive.now()

    update = drive._downloaded(image).activate(changes=changes)

    require_activated(update)
    gate.none_of("firmware.data_survives", stamps.mismatches())
    gate.none_of("firmware.counters_survive", fallen(drive, before, drive.health(), began_s))
    return update


def update_under_load(
    drive: Drive, image: Image, load: Work, around_s: float
) -> tuple[Update, Reading | None]:
    """Returns the longest stall too, less the time that the kernel may have added to it."""
    updater = drive._downloaded(image)
    if updater.action in ("segmented", "whole"):  # other commands may discard such a download
        raise Unsupported(f"activation under load with firmware.action {updater.action!r}: it takes mode 0Eh")
    with drive.running(load) as job:
        drive.sleep(around_s)
        update = updater.activate()
        drive.sleep(around_s)
    if update.pending:
        require_activated(replace(update, pending=not drive._cycle_power()))
        raise Unsupported("firmware activation without a power cycle")

    stall, added_s = (
        job.trace.max_stall,
        (min(updater.held_s, _KERNEL_POLL_S) if drive.supports("nvme") else 0),
    )
    if stall is None:
        return update, None
    own = StallReading(max(0, stall - added_s))
    vars(own).update(vars(stall), floor=stall.floor - added_s, ceiling=stall.ceiling - added_s)
    return update, own


def flash_candidate(drive: Drive, gate: Gate, firmware: Firmware) -> None:
    """The run's first step. Unless it shows that the candidate runs, no test follows."""
    if image := firmware.candidate:
        # First, so that a failed update names its image too.
        drive.note(f"{image.name} has the SHA-256 {image.sha256}.")
    update = update_and_check(drive, gate, image, changes=firmware.expected != drive.identity.firmware)
    drive.note(f"The drive ran {update.before} before the update, and {update.after} after it.")
    if firmware.expected is not None:
        detail = f"the drive runs {update.after}, not {firmware.expected}"
        gate.that("firmware.expected_revision", update.after == firmware.expected, detail)
    elif update.after == update.before:
        raise BenchError(
            f"the drive still reports {update.after}, so it may run the old firmware. "
            "If that is the image's own revision, say so with --expect-firmware."
        )
