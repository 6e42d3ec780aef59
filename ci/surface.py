"""All that users may rely on, one item to a line. A later release may only add to it."""

import argparse
import ast
import dataclasses
import importlib
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import ssdgate
from ci import schemas
from ssdgate import plans
from ssdgate.capabilities import CAPABILITIES
from ssdgate.cli import main
from ssdgate.drive import block_layer, files, firmware, logs, raw, side
from ssdgate.errors import Refused
from ssdgate.protocol.findings import SelfTest
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.workload.kinds import Work

_ROOT = Path(__file__).parents[1]
_BUILT_BY_USERS = (Work, ssdgate.Idle, ssdgate.Unsupported)
# Not exported, but users meet them.
_REACHED = {
    "Drive.raw": raw.Raw,
    "Drive.logs": logs.Logs,
    "Drive.block_layer": block_layer.BlockLayer,
    "Drive.limits": side.Limits,
    "Drive.file_system.RESULT": files.Files,
    "Drive.self_test.RESULT": SelfTest,
    "Drive.update_firmware.RESULT": firmware.Update,
}
_SUITES_OWN_FIXTURES = ("pts",)
# Our own modules share these, and the manual does not name them.
_INTERNAL = {
    "Trace": "commands cpu_wait_share drive_stalls idle_seconds "
    "judged_seconds latency_peaks mostly_left_out pace_doubt",
    "Stall": "seconds",
    "Identity": "layout",
    "Reply": "start_s",
    "FioJob": "writes",
    "Drive.self_test.RESULT": "progress running",
}


def _parameters(function: Callable[..., object]) -> str:
    """Without types, and with `...` for each default."""
    parameters = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", "cls")
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def _members(name: str, kind: type) -> Iterator[str]:
    found = {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    for base in kind.__mro__:
        if base.__module__.startswith("ssdgate."):
            found |= {*vars(base), *re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(base))}
    found -= {"exit_code", *_INTERNAL.get(name, "").split()}
    for member in sorted(each for each in found if not each.startswith("_")):
        value = getattr(kind, member, None)
        yield f"{name}.{member}{_parameters(value) if inspect.isroutine(value) and callable(value) else ''}"


def _names() -> Iterator[str]:
    for name in vars(ssdgate)["__all__"]:
        kind = getattr(ssdgate, name)
        yield name + (_parameters(kind) if issubclass(kind, _BUILT_BY_USERS) else "")
        if kind is not ssdgate.Policy:  # its keys are listed
            yield from _members(name, kind)
    for name, kind in _REACHED.items():
        yield from _members(name, kind)


def _functions(paths: Iterable[Path], decorator: str) -> Iterator[str]:
    for path in sorted(paths):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef) and decorator in str(
                list(map(ast.unparse, node.decorator_list))
            ):
                yield node.name


def _pytest() -> Iterator[str]:
    for name in _functions(_ROOT.glob("fixtures/*.py"), "pytest.fixture"):
        if not name.startswith("_") and name not in _SUITES_OWN_FIXTURES:
            yield f"fixture {name}"
    for name in _functions(_ROOT.glob("plugins/*.py"), "pytest.hookspec"):
        yield f"hook {name}"
    for marker in re.findall(r'"(\w+\(.*\)): ssdgate:', (_ROOT / "plugins/entry.py").read_text()):
        yield f"marker {marker}"


def _commands() -> Iterator[str]:
    for command in main._COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"ssdgate.cli.{command}").declare(parser)
        yield f"command {command}"
        yield from (f"command {command} {flag}" for each in parser._actions for flag in each.option_strings)
    yield from (f"exit {code} {name}" for name, code in (EXIT_CODES | {"refused": Refused.exit_code}).items())


def _keys(schema: dict[str, Any], path: str = "") -> Iterator[str]:
    for key, inner in schema.get("items", schema).get("properties", {}).items():
        yield path + key
        yield from _keys(inner, f"{path}{key}.")


def lines() -> list[str]:
    policy = schemas.policy()
    return [
        *(f"name {name}" for name in _names()),
        *_pytest(),
        *_commands(),
        *(f"target {name}" for name in (*plans.SUITES, *plans.PLANS)),
        *(f"capability {name}" for name in CAPABILITIES),
        *(f"policy {path.stem}" for path in sorted(_ROOT.glob("ssdgate/policy/*.toml"))),
        *(f"key {key}" for key in _keys(policy)),
        *(f"key {key}" for key in _keys(policy["$defs"]["pts-limits"], "pts.PROFILE.")),
    ]


def _takes_every_call(old: str, new: str) -> bool:
    def read(parameters: str) -> tuple[list[str], set[str], set[str]]:
        """The positional ones, all, and the required ones."""
        words = parameters.removesuffix(")").split(", ") if parameters != ")" else []
        names = [word.removesuffix("=...") for word in words]
        star = next((at for at, name in enumerate(names) if name.startswith("*")), len(names))
        ordered = [name for name in names[: star + 1] if name != "*"]
        return ordered, set(names) - {"*"}, {word for word in words if word.isidentifier()}

    (old_order, old_all, old_required), (order, known, required) = read(old), read(new)
    return order[: len(old_order)] == old_order and known >= old_all and required <= old_required


def broken(promised: Iterable[str], now: Iterable[str]) -> list[str]:
    """The promised lines that no longer hold. A function may gain optional parameters."""
    present = {name: rest for name, _, rest in (line.partition("(") for line in now)}

    def holds(name: str, _: str, old: str) -> bool:
        new = present.get(name)
        return new == old or bool(old and new and _takes_every_call(old, new))

    return [line for line in promised if not holds(*line.partition("("))]
