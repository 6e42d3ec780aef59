"""A firmware update loses nothing and stops little. The run's first step has flashed the candidate."""

import pytest

from ssdgate import Cost, Drive, Firmware, Gate, ImageRejected, Policy, RandomWrite, Stamps

pytestmark = [
    pytest.mark.drive_state("any"),
    pytest.mark.opt_in("firmware"),
    pytest.mark.cost(Cost(seconds=20)),
]


def check_revision(gate: Gate, found: str, wanted: str) -> None:
    gate.that("firmware.candidate_runs", found == wanted, f"the drive runs {found}, not {wanted}")


def test_data_and_counters_survive(drive: Drive, gate: Gate, firmware: Firmware) -> None:
    update = firmware.update_and_check(firmware.candidate)
    check_revision(gate, update.after, update.before)


@pytest.mark.cost(of=lambda keys, drive: drive.random_write(2 * keys.around_activation) + Cost(seconds=20))
def test_activation_under_load(drive: Drive, gate: Gate, policy: Policy, firmware: Firmware) -> None:
    writes = RandomWrite("4 KiB", span="10 %")

    update, stall = firmware.update_under_load(firmware.candidate, writes, policy.firmware.around_activation)

    gate.at_most("firmware.max_activation_stall", stall)
    if update.reset:
        drive.note("The stall includes a reset by the host, so it was not held to the drive's MTFA.")
    elif drive.limits.activation_s:
        gate.at_most("firmware.own_activation_time", stall, limit=drive.limits.activation_s)
    check_revision(gate, update.after, update.before)


@pytest.mark.opt_in("previous-firmware")
def test_down_and_up_again(drive: Drive, gate: Gate, firmware: Firmware) -> None:
    down = firmware.update_and_check(firmware.previous, changes=True)
    gate.that("firmware.previous_runs", down.after != down.before, f"the drive still runs {down.after}")
    up = firmware.update_and_check(firmware.candidate, changes=down.after != down.before)
    check_revision(gate, up.after, down.before)


@pytest.mark.opt_in("damaged-firmware")
def test_damaged_image_is_rejected(drive: Drive, gate: Gate, stamps: Stamps, firmware: Firmware) -> None:
    """A drive that takes it may never start again."""
    assert firmware.candidate
    running = drive.identity.firmware
    stamps.write(*drive.spread(8, blocks=8))
    drive.flush()

    try:
        update = drive.update_firmware(firmware.candidate.damaged())
        rejected = False if update.answered else None
    except ImageRejected:
        rejected = True

    gate.that("firmware.damage_rejected", rejected, "the drive did not refuse a damaged image")
    check_revision(gate, drive.identify().firmware, running)
    gate.none_of("firmware.data_survives", stamps.mismatches())
