"""Runs the built-in suites' tests in this process, as the plugin would: a subprocess each is too slow."""

import importlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ssdgate.access.guard import Permissions
from ssdgate.drive.power import Power
from ssdgate.drive.stamps import Stamps
from ssdgate.errors import SsdgateError
from ssdgate.policy import load
from ssdgate.record import model
from ssdgate.run.current_test import CurrentTest
from ssdgate.run.open_drive import OpenDrive
from ssdgate.verdict.outcome import finding_of

SUITES = ("integrity", "erase", "trim", "health")


@dataclass(frozen=True)
class Case:
    function: Callable[..., None]
    arguments: dict[str, object]
    requires: list[str]
    state: str


def _cases_of(suite: str) -> Iterator[tuple[str, Case]]:
    module = importlib.import_module(f"ssdgate.suites.test_{suite}")
    shared = module.__dict__.get("pytestmark", [])
    for name, function in vars(module).items():
        if not name.startswith("test_"):
            continue
        marks = [*(shared if isinstance(shared, list) else [shared]), *getattr(function, "pytestmark", [])]
        argument, values = next((mark.args for mark in marks if mark.name == "parametrize"), (None, [None]))
        if any(mark.name == "for_each" for mark in marks):
            argument, values = "spare", [0, 0.25]
        for each in values:
            (value,), own = getattr(each, "values", [each]), getattr(each, "marks", [])
            requires = [need for mark in (*marks, *own) if mark.name == "requires" for need in mark.args]
            label, arguments = (f"[{value}]", {argument: value}) if argument else ("", {})
            if argument == "spare":
                label = f"[spare={value:.0%}]"
            states = [mark.args[0] for mark in (*marks, *own) if mark.name == "drive_state"]
            # The data suites need no preparation to show a fault.
            state = states[-1] if states and suite not in (*SUITES, "powerloss") else "any"
            yield f"{suite}::{name}{label}", Case(function, arguments, requires, state)


CASES = {name: case for suite in SUITES for name, case in _cases_of(suite)}
LOAD_CASES = {name: case for suite in ("consistency", "stalls") for name, case in _cases_of(suite)}
FIRMWARE_CASES = dict(_cases_of("firmware"))
LIFETIME_CASES = {name: case for suite in ("powerloss", "endurance") for name, case in _cases_of(suite)}


def image_bytes(profile: str, revision: str, size: int = 72 * 1024) -> bytes:
    return f'profile = "{profile}"\nrevision = "{revision}"\n'.encode().ljust(size, b"\0")


@cache
def _policy(name: str | None, settings: tuple[str, ...]):
    return load.load(name, settings)


def open_drive(
    folder: Path, options: str, *settings: str, profile: str = "steady", policy: str | None = None
) -> closing[OpenDrive]:
    """The smallest drive that the options allow."""
    capacity = "" if "capacity=" in options else "capacity=64MB,"
    opened = OpenDrive(
        f"sim:{profile},{capacity}{options}", Permissions(), _policy(policy, settings), 1, folder
    )
    opened.survey(recovers=False)
    return closing(opened)


def run_test(opened: OpenDrive, name: str, switch=None) -> model.TestResult:
    """`switch` is what a plugin would offer."""
    case, serial = (
        (CASES | LOAD_CASES | FIRMWARE_CASES | LIFETIME_CASES)[name],
        opened.channel.backend.address.serial,
    )
    planned = model.TestResult(id=name, suite=name.partition("::")[0], drive=serial)
    opened.plugin_switch = lambda _: switch
    current = CurrentTest(opened, planned, case.requires, case.state)
    try:
        wanted = inspect.signature(case.function).parameters
        switch = current.switch() if "power" in wanted else None
        drive = current.begin()
        offered = {"drive": drive, "gate": current.gate, "policy": current.policy, "stamps": Stamps(drive)}
        offered |= {"firmware": current.firmware, **case.arguments}
        offered["power"] = Power(drive, switch, current.policy.powerloss)
        case.function(**{each: offered[each] for each in wanted})
    except SsdgateError as error:
        current.findings.append(finding_of(error))
    current.end_body()
    current.end()
    return current.conclude()


def broken(result: model.TestResult) -> set[str]:
    return {check.name for check in result.checks if check.passed is False}
