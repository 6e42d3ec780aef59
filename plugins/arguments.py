"""From the command line to a coordinator and its drives. What needs no drive is refused here."""

import os
import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pytest

from ssdgate.access.guard import Permissions
from ssdgate.bench.file import DriveSlot, slots_for
from ssdgate.drive.firmware import Image
from ssdgate.errors import Refused
from ssdgate.fio.job_files.lines import checked_variables
from ssdgate.policy import load
from ssdgate.policy.model import Policy
from ssdgate.record import folder as run_folder
from ssdgate.record.model import Invocation
from ssdgate.record.stored import StoredRun, open_run
from ssdgate.report import manifest
from ssdgate.run import options, plans
from ssdgate.run.coordinator import Coordinator
from ssdgate.run.earlier_runs import rates_of, with_loads_of
from ssdgate.run.flash import Firmware
from ssdgate.run.run_options import RunOptions

_LONGEST_LABEL = 200


def _seed(written: str | None, earlier: StoredRun | None) -> int:
    if written is None:
        return earlier.record.seed if earlier else secrets.randbelow(10**6)
    if not (written.isascii() and written.isdigit() and len(written) <= 15):
        raise Refused(f"--seed {written!r} is not a whole number of up to 15 digits. Write it like --seed 7.")
    return int(written)


def _labels(written: list[str]) -> dict[str, str]:
    labels: dict[str, str] = {}
    for word in written:
        key, _, value = (part.strip() for part in word.partition("="))
        if len(word) > _LONGEST_LABEL or not word.isprintable():
            raise Refused(f"a label must be one line of text, of up to {_LONGEST_LABEL} characters.")
        if not (key and value):
            raise Refused(f"--label {word!r} lacks a key or a value. Write it like --label build=812.")
        if labels.setdefault(key, value) != value:
            raise Refused(f"--label {key} is given twice. Keep one.")
    return labels


def _firmware(candidate: str | None, previous: str | None, expected: str | None) -> Firmware:
    # An empty value is most likely a pipeline's unset variable, and must not switch the check off.
    if "" in (candidate, previous, expected):
        raise Refused("a firmware option has an empty value. Give one, or leave the option out.")
    if previous and not candidate:
        raise Refused("--previous-firmware needs the image to come back to. Give --firmware too.")
    candidate_image, previous_image = (Image.read(path) if path else None for path in (candidate, previous))
    return Firmware(candidate_image, previous_image, expected and expected.strip())


def _folder(out: str | None, earlier: StoredRun | None) -> Path:
    if earlier is None:
        folder = Path(out) if out else run_folder.default_folder()
        run_folder.require_usable(folder)
        return folder.absolute()
    if out and Path(out).resolve() != earlier.folder.resolve():
        raise Refused("a resumed run goes on in its own folder. Leave --out out.")
    run_folder.require_room(earlier.folder)
    return earlier.folder


def _earlier(named: str | None) -> StoredRun | None:
    if named is None:
        return None
    run_folder.lock(open_run(named).folder)
    return open_run(Path(named).absolute())  # it may have changed until it was held


def slots_of(config: pytest.Config) -> list[DriveSlot]:
    given = config.option
    if not given.ssdgate_drive and given.ssdgate_bench is None:
        raise Refused(options.NO_DRIVE)
    if getattr(given, "numprocesses", None) or getattr(given, "tx", None):
        raise Refused("ssdgate starts one worker for each drive. Leave out -n and --tx.")
    slots = slots_for(given.ssdgate_drive or (), given.ssdgate_bench)
    hosts = [slot.host for slot in slots]
    return [
        replace(slot, place=(hosts[:at].count(slot.host), hosts.count(slot.host)))
        for at, slot in enumerate(slots)
    ]


def _targets(config: pytest.Config) -> list[str]:
    are_given = config.args_source == pytest.Config.ArgsSource.ARGS and not config.option.pyargs
    return config.args if are_given else []


def expand_targets(config: pytest.Config, policy: Policy) -> None:
    if targets := _targets(config):
        config.args = plans.expand(targets, policy.plan.include)


def open_coordinator(config: pytest.Config, set_exit_code: Callable[[int], None]) -> Coordinator:
    given = config.option
    earlier = _earlier(given.ssdgate_resume)
    policy = load.load(given.ssdgate_policy, given.ssdgate_set or (), plans.suites_named(_targets(config)))
    baselines = [open_run(folder) for folder in given.ssdgate_baseline or ()]
    chosen = load.keys_set_by_user(given.ssdgate_policy, given.ssdgate_set or ())
    began_without = [earlier] if earlier and "host" not in earlier.record.policy else []
    policy = with_loads_of([each.record for each in (*began_without, *baselines)], policy, chosen)
    firmware = _firmware(
        given.ssdgate_firmware, given.ssdgate_previous_firmware, given.ssdgate_expect_firmware
    )
    run_options = RunOptions(
        policy,
        _seed(given.ssdgate_seed, earlier),
        _folder(given.ssdgate_out, earlier),
        Permissions(
            erase=given.ssdgate_allow_erase or (),
            sanitize=given.ssdgate_allow_sanitize or (),
            reformat=given.ssdgate_allow_reformat or (),
            firmware=given.ssdgate_allow_firmware or (),
            damaged_firmware=given.ssdgate_allow_damaged_firmware or (),
        ),
        given.ssdgate_transport,
        firmware,
        only_plan=given.ssdgate_dry_run or given.collectonly,
        resumes=bool(earlier),
        stops_on_failure=given.ssdgate_stop_on_failure,
        rates=rates_of([each.record for each in baselines], policy),
        job_variables=checked_variables(word.partition("=")[::2] for word in given.ssdgate_job_var or ()),
    )
    invocation = Invocation(
        folder=os.getcwd(),
        options=options.as_words(given, options.LASTING),
        pytest_words=options.others(map(str, config.invocation_params.args)),
        autoload=not os.environ.get(options.NO_AUTOLOAD),
        images=[image.sha256 for image in (firmware.candidate, firmware.previous) if image],
        baselines=[manifest.sum_of(each.folder / run_folder.RESULT) for each in baselines],
    )
    permissions = options.as_words(given, options.PERMISSIONS)
    labels = _labels(given.ssdgate_label or [])
    return Coordinator(run_options, invocation, permissions, baselines, earlier, set_exit_code, labels)
