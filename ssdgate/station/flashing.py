"""The firmware that a run is about: what to flash first, and what must then be running."""

from dataclasses import dataclass

from ssdgate.drive.drive import Drive
from ssdgate.drive.firmware import Image, Update
from ssdgate.drive.stamps import Stamps, spread
from ssdgate.errors import BenchError, NotRun
from ssdgate.station.gate import Gate

STEP_ID = "firmware::flash"
_LASTING_COUNTERS = (
    *("host_written_bytes", "host_read_bytes", "power_on_hours", "power_cycles"),
    *("unsafe_shutdowns", "wear_used_percent", "media_errors"),
)


@dataclass(frozen=True)
class Firmware:
    """What `--firmware`, `--previous-firmware` and `--expect-firmware` gave."""

    candidate: Image | None = None
    previous: Image | None = None
    expected: str | None = None


def update_and_hold(drive: Drive, gate: Gate, image: Image | None) -> Update:
    """Data and SMART counters must survive an update."""
    if image is None:
        raise NotRun("no firmware image was given. Give --firmware IMAGE")
    stamps = Stamps(drive)
    stamps.write(*spread(drive, 16, blocks=8))
    drive.flush()
    before = drive.health()

    update = drive.update_firmware(image)

    after = drive.health()
    pairs = {name: (getattr(before, name), getattr(after, name)) for name in _LASTING_COUNTERS}
    fallen = [
        f"{name} went from {old} to {new}" for name, (old, new) in pairs.items() if old and (new or 0) < old
    ]
    gate.none_of("firmware.data_survives", stamps.mismatches())
    gate.none_of("firmware.counters_survive", fallen)
    return update


def flash_candidate(drive: Drive, gate: Gate, firmware: Firmware) -> None:
    """The run's first step. Unless it shows that the candidate runs, no test follows."""
    if image := firmware.candidate:
        # First, so that a failed update names its image too.
        drive.note(f"{image.name} has the SHA-256 {image.sha256}.")
    update = update_and_hold(drive, gate, image)
    drive.note(f"The drive ran {update.before} before the update, and {update.after} after it.")
    unchanged = update.after == update.before
    # Even where that revision is the expected one: two builds can share it.
    if unchanged and update.reset in ("conventional reset", "subsystem reset"):
        raise NotRun(
            f"reset required: the image is committed; the drive runs {update.after} until a {update.reset}. "
            "Power-cycle it, then run with --expect-firmware and without --firmware."
        )
    if firmware.expected is not None:
        detail = f"the drive runs {update.after}, not {firmware.expected}"
        gate.that("firmware.expected_revision", update.after == firmware.expected, detail)
    elif unchanged:
        raise BenchError(
            f"the drive still reports {update.after}, so it may run the old firmware. "
            "If that is the image's own revision, say so with --expect-firmware."
        )
