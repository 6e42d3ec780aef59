"""Going on with a run: what is left of it, and what must not have changed."""

import itertools
import json
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ssdgate.errors import Refused
from ssdgate.policy.model import resolved
from ssdgate.policy.waivers import AROUND_EVERY_TEST, matches
from ssdgate.record.folder import RESULT, evidence_folder, timestamp
from ssdgate.record.model import (
    FLASH_ID,
    FLASH_SUITE,
    DriveResult,
    Interruption,
    Invocation,
    RunRecord,
    TestResult,
)
from ssdgate.record.stored import StoredRun
from ssdgate.report import manifest
from ssdgate.report.write import REPORTS
from ssdgate.run.run_options import DrivePlan, RunOptions, TestsToRun

_NEW_RUN = "or start a new run."


def _changed_keys(stored: Any, now: Any, key: str = "") -> Iterator[str]:
    """Keys that a later release has added do not count."""
    if isinstance(stored, dict) and isinstance(now, dict):
        # Users name these themselves: their own limits, and those on PTS cells, which have dots.
        added = [name for name in now if key.startswith("custom") or "." in name]
        for name in dict.fromkeys([*stored, *added]):
            yield from _changed_keys(stored.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif stored != now and key != "name":
        yield f"{key} was {stored!r}, and is now {now!r}"


def require_unaltered(folder: Path) -> None:
    """The manifest that the resumed run writes would vouch for any change."""
    if altered := manifest.mismatches(folder, manifest.read(folder) or {}, but=REPORTS):
        raise Refused(f"{folder} was altered since the run: {altered[0]}. Restore it, {_NEW_RUN}")


def require_same_request(record: RunRecord, run_options: RunOptions, invocation: Invocation) -> None:
    policy = json.loads(json.dumps(resolved(run_options.policy)))
    if change := next(_changed_keys(record.policy, policy), None):
        raise Refused(f"the policy has changed: {change}. Restore it, {_NEW_RUN}")
    if run_options.seed != record.seed:
        raise Refused(f"the run's seed is {record.seed}. Leave --seed out, {_NEW_RUN}")
    if record.invocation and invocation.images != record.invocation.images:
        raise Refused(f"the firmware images are not those that the run began with. Give those, {_NEW_RUN}")
    if record.invocation and sorted(invocation.baselines) != sorted(record.invocation.baselines):
        raise Refused(f"the baselines are not those that the run began with. Give those, {_NEW_RUN}")
    if record.invocation and _job_variables(invocation) != _job_variables(record.invocation):
        began = " ".join(sorted(_job_variables(record.invocation))) or "no --job-var"
        raise Refused(f"the run began with {began}. Give the same, {_NEW_RUN}")


def _job_variables(invocation: Invocation) -> set[str]:
    return {word for word in invocation.options if word.startswith("--job-var=")}


def _is_open(test: TestResult) -> bool:
    """What was held to a limit stands, so that resuming is no way to try until a test passes."""
    own = (check for check in test.checks if not any(matches(each, check.name) for each in AROUND_EVERY_TEST))
    judged = any(check.value is not None and not check.name.startswith("health.max_") for check in own)
    return test.interrupted or test.outcome == "not-run" or (test.outcome == "inconclusive" and not judged)


def _known(record: RunRecord, drive: DriveResult) -> DriveResult:
    known = next((each for each in record.drives if each.serial == drive.serial), None)
    if known is None:
        serials = ", ".join(each.serial for each in record.drives)
        raise Refused(f"the run was of {serials}, not of {drive.serial}. Name its own drives, {_NEW_RUN}")
    for name in ("namespace", "simulated", "model", "capacity_bytes", "block_size"):
        before, now = getattr(known, name), getattr(drive, name)
        if None not in (before, now) and before != now:
            raise Refused(f"the {name} of {drive.serial} was {before}, and is now {now}. Start a new run.")
    return known


def _must_flash(known: DriveResult, drive: DriveResult, own: list[TestResult]) -> bool:
    if not any(test.id == FLASH_ID for test in own):
        return False
    # A simulated drive begins each process new, and the firmware suite goes down a revision on purpose.
    excused = drive.simulated or any(test.interrupted and test.suite == FLASH_SUITE for test in own)
    return not known.firmware_sha256 or (excused and drive.firmware != known.firmware)


def admit(record: RunRecord, drive_plan: DrivePlan, *, same_targets: bool = False) -> TestsToRun:
    """With `same_targets`, a test that a suite has gained since is left out: the run keeps its own list."""
    drive = drive_plan.drive
    known = _known(record, drive)
    own = [test for test in record.tests if test.drive == drive.serial]
    offered, recorded = {test.id for test in drive_plan.tests}, {test.id for test in own}
    gained = {test.id for test in drive_plan.tests if same_targets and test.id.startswith(f"{test.suite}::")}
    if added := sorted(offered - gained - recorded - record.left_out.keys()):
        raise Refused(f"{added[0]} was not part of the run. Restore the plan, {_NEW_RUN}")
    pending = [test.id for test in own if _is_open(test) and test.id != FLASH_ID]
    flash = _must_flash(known, drive, own)
    if flash and not known.firmware_sha256:
        if any(test.id == FLASH_ID and test.outcome == "fail" for test in own):
            return TestsToRun(pending=[], resumed=known)
    elif not pending:
        return TestsToRun(pending=[], resumed=known)
    for test_id in pending:
        if test_id in drive_plan.left_out:
            raise Refused(f"{test_id} is still to run, and needs {drive_plan.left_out[test_id]} again.")
        if test_id not in offered:
            raise Refused(f"{test_id} is still to run, but was not found. Restore it, {_NEW_RUN}")
    if not flash and None not in (known.firmware, drive.firmware) and known.firmware != drive.firmware:
        raise Refused(
            f"{drive.serial} ran firmware {known.firmware}, and now runs {drive.firmware}. "
            f"Flash that again, {_NEW_RUN}"
        )
    # A test that runs again loses its checks, so what it saw must be seen again.
    readings = [known.health, *(test.health.after for test in own if test.id not in pending)]
    again = (test.health.before for test in own if test.id in pending)
    last = next(filter(None, [*reversed(readings), *again]), None)
    return TestsToRun(pending=([FLASH_ID] if flash else []) + pending, resumed=known, last_health=last)


def _set_aside(folder: Path) -> None:
    if folder.is_dir():
        names = (folder.with_name(f"{folder.name}.interrupted-{n}") for n in itertools.count(1))
        folder.rename(next(name for name in names if not name.exists()))


def note_interruption(run: StoredRun, pending: dict[str, list[str]]) -> None:
    """Also makes room for the tests that run again, and keeps what their earlier tries left."""
    record = run.record
    again = [test for test in record.tests if test.id in pending.get(test.drive, ())]
    if again or not record.finished:
        written = datetime.fromtimestamp((run.folder / RESULT).stat().st_mtime, timezone.utc)
        during = {test.drive: test.id for test in again if test.interrupted}
        record.interruptions.append(
            Interruption(last_written=timestamp(written), resumed=timestamp(), during=during)
        )
    for name in (manifest.MANIFEST, *REPORTS):
        (run.folder / name).unlink(missing_ok=True)
    for test in again:
        _set_aside(run.folder / evidence_folder(test))
    record.finished, record.lot = False, None
