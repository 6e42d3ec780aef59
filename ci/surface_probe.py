"""A user's test file that lists the Python surface which it meets. `surface.py` runs it."""

import contextlib
import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import ssdgate
from ssdgate import Drive, Firmware, Gate, Policy, Power, Stamps

_BUILT_BY_USERS = ("Idle", "Unsupported", "FioJob", "Random", "Sequential", "Cost", "Reading", "show")
_TABLES = (
    "plan deadlines consistency stalls integrity erase health firmware pts powerloss endurance ocp compare"
)
# Release 0.1 shared these among its own modules, and its manual does not name them.
INTERNAL = {
    "Trace": "commands cpu_wait_share drive_stalls idle_seconds "
    "judged_seconds latency_peaks mostly_left_out pace_doubt",
    "Stall": "seconds",
    "Identity": "layout",
    "Reply": "start_s",
    "FioJob": "writes",
    "Drive.self_test.RESULT": "progress running",
}


def _signature(name: str, function: Callable[..., object]) -> Iterator[str]:
    """Without types, and with `...` for each default. Each default has a line of its own."""
    parameters = []
    for each in inspect.signature(function).parameters.values():
        if each.default is not each.empty:
            yield f"default {name} {each.name} {each.default!r}"
        if each.name not in ("self", "cls"):
            default = each.empty if each.default is each.empty else ...
            parameters.append(each.replace(annotation=each.empty, default=default))
    yield f"name {name}{inspect.Signature(parameters)}".replace("Ellipsis", "...")


def _members(name: str, kind: type) -> Iterator[str]:
    found = {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    for base in kind.__mro__:
        if base.__module__.startswith("ssdgate."):
            found |= {*vars(base), *re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(base))}
    for member in found - {"exit_code", *INTERNAL.get(name, "").split()}:
        value = getattr(kind, member, None)
        if member.startswith("_") or ":meta private:" in (getattr(value, "__doc__", None) or ""):
            continue
        if inspect.isroutine(value) and callable(value):
            yield from _signature(f"{name}.{member}", value)
        else:
            yield f"name {name}.{member}"


def _exported() -> Iterator[str]:
    for name in vars(ssdgate)["__all__"]:
        kind = getattr(ssdgate, name)
        yield from _signature(name, kind) if name.startswith(_BUILT_BY_USERS) else [f"name {name}"]
        if not isinstance(kind, type):
            continue
        if kind is not Policy:  # its keys are listed
            yield from _members(name, kind)
        yield from (
            f"base {name} {base.__name__}" for base in kind.__mro__[1:] if hasattr(ssdgate, base.__name__)
        )


def _returned(drive: Drive, stamps: Stamps) -> Iterator[str]:
    """Not exported, but users meet them."""
    stamps.write(drive.blocks(0))
    drive.write(0, bytes(drive.block_size))
    with contextlib.suppress(ssdgate.CommandFailed):
        drive.read(drive.identity.blocks)
    reached = {
        **{f"Drive.{name}": getattr(drive, name) for name in ("raw", "logs", "block_layer", "limits")},
        "Stamps.mismatches.ITEM": stamps.mismatches()[0],
        "Drive.logs.errors.ITEM": drive.logs.errors()[0],
        "Drive.logs.firmware_slots.RESULT": drive.logs.firmware_slots(),
        "Drive.self_test.RESULT": drive.self_test(),
        "Drive.update_firmware.RESULT": drive.update_firmware("new.bin"),
    }
    with drive.file_system() as files:
        reached["Drive.file_system.RESULT"] = files
    for name, value in reached.items():
        yield from _members(name, type(value))
    yield from (f"name Drive.logs.ocp.RESULT[{key}]" for key in drive.logs.ocp())


def _of_pytest(request: pytest.FixtureRequest) -> Iterator[str]:
    yield from (
        f"fixture {name}" for name in inspect.signature(request.function).parameters if name != "request"
    )
    for name, hook in vars(request.config.hook).items():
        if name.startswith("pytest_ssdgate_"):
            yield from (f"hook {name}", f"hook-parameters {name}({', '.join(hook.spec.argnames)})")
    yield from re.findall(
        r"marker \w+\(.*\)(?=: ssdgate:)",
        "\n".join(f"marker {line}" for line in request.config.getini("markers")),
    )


@pytest.mark.drive_state("any")
def test_surface(
    request: pytest.FixtureRequest,
    drive: Drive,
    stamps: Stamps,
    gate: Gate,
    policy: Policy,
    firmware: Firmware,
    power: Power,
) -> None:
    with pytest.raises(Exception, match="Known capabilities") as unknown:
        drive.supports("?")
    names = str(unknown.value).rpartition(": ")[2].rstrip(".").split(", ")
    found = [
        *_exported(),
        *_returned(drive, stamps),
        *_of_pytest(request),
        *(f"capability {it}" for it in names),
    ]
    for table in _TABLES.split():
        found += [f"name Policy.{table}.{key}" for key in vars(getattr(policy, table))]
    Path("probed.txt").write_text("\n".join(found))


def test_nothing(drive: Drive) -> None:
    pytest.skip("for the exit code of an inconclusive run")
