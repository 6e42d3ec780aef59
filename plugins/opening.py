"""From the command line to an open drive. All that can be refused without one is refused first."""

import secrets
from pathlib import Path

import pytest

from ssdgate import options, plans
from ssdgate.drive.firmware import Image
from ssdgate.drive.guard import Permissions
from ssdgate.errors import Refused
from ssdgate.policy import load
from ssdgate.record import folder as run_folder
from ssdgate.station.flashing import Firmware
from ssdgate.station.station import Station


def _seed(written: str | None) -> int:
    if written is None:
        return secrets.randbelow(10**6)
    if not (written.isascii() and written.isdigit() and len(written) <= 15):
        raise Refused(f"--seed {written!r} is not a whole number of up to 15 digits. Write it like --seed 7.")
    return int(written)


def _firmware(candidate: str | None, previous: str | None, expected: str | None) -> Firmware:
    # An empty value is most likely a pipeline's unset variable, and must not switch the check off.
    if "" in (candidate, previous, expected):
        raise Refused("a firmware option has an empty value. Give one, or leave the option out.")
    if previous and not candidate:
        raise Refused("--previous-firmware needs the image to come back to. Give --firmware too.")
    candidate_image, previous_image = (Image.read(path) if path else None for path in (candidate, previous))
    return Firmware(candidate_image, previous_image, expected and expected.strip())


def open_station(config: pytest.Config) -> Station:
    given = config.option
    if not given.ssdgate_drive:
        raise Refused(options.NO_DRIVE)
    if len(given.ssdgate_drive) > 1:
        raise Refused("a run takes one --drive. Start one run for each drive.")
    if getattr(given, "numprocesses", None) or getattr(given, "tx", None):
        raise Refused("the tests of one drive cannot run side by side. Leave out -n and --tx.")
    policy = load.load(given.ssdgate_policy, given.ssdgate_set or ())
    if config.args_source == pytest.Config.ArgsSource.ARGS and not given.pyargs:
        config.args = plans.expand(config.args, policy.plan.include)
    folder = Path(given.ssdgate_out) if given.ssdgate_out else run_folder.default_folder()
    run_folder.require_usable(folder)
    permissions = Permissions(
        erase=given.ssdgate_allow_erase or (),
        sanitize=given.ssdgate_allow_sanitize or (),
        firmware=given.ssdgate_allow_firmware or (),
        damaged_firmware=given.ssdgate_allow_damaged_firmware or (),
    )
    return Station(
        given.ssdgate_drive[0],
        permissions,
        policy,
        _seed(given.ssdgate_seed),
        folder.absolute(),
        given.ssdgate_transport,
        _firmware(given.ssdgate_firmware, given.ssdgate_previous_firmware, given.ssdgate_expect_firmware),
    )
