"""`python -m ci.reference` writes the API, command-line and policy pages under docs/reference/.

It reads the source, and formats argparse's actions itself: Python's own output changes with its version.
"""

import argparse
import ast
import importlib
import importlib.util
import inspect
import json
import pkgutil
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from ci.surface_probe import INTERNAL
from ssdgate import nvme, suite
from ssdgate.cli.main import COMMANDS, EXIT_CODES
from ssdgate.plugins.entry import MARKERS  # type: ignore[import-not-found]
from ssdgate.policy import load
from ssdgate.policy.model import entries
from ssdgate.protocol import nvme as nvme_modules
from ssdgate.run.options import FIXTURES

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "docs/reference"
UNDOCUMENTED = "NO DOCSTRING"

_GENERATED = "`python -m ci.reference` generates this page from the code."
_USED_BY_SUITES = {"Trace": "pace_doubt"}
_CONSTRUCTED = ("Unsupported", "FioJob", "Replay", "Reading", "DataModel", "StallReading", "Layout")
# They describe result.json, which has a page of its own.
_RECORDS = ("RunRecord", "TestResult")
_REACHED = {
    "drive.raw": "drive.raw.Raw",
    "drive.nvme": "drive.nvme.Nvme",
    "drive.ata": "drive.ata.Ata",
    "drive.logs": "drive.logs.Logs",
    "drive.block_layer": "drive.block_layer.BlockLayer",
    "drive.limits": "interfaces.base.Limits",
    "drive.file_system()": "drive.file_system.MountedFiles",
    "drive.self_test()": "protocol.log_entries.SelfTest",
    "drive.update_firmware()": "drive.firmware.Update",
    "drive.logs.errors()": "drive.logs.ErrorEntry",
    "drive.logs.firmware_slots()": "drive.logs.FirmwareSlots",
}
_UNITS = {"s": "time", "B": "size", "B/s": "rate", "IOPS": "IOPS", "fraction": "share", "C": "temperature"}
_OPT_INS = {"sanitize": "--allow-sanitize", "reformat": "--allow-reformat", "flash": "--allow-firmware"}
_TYPES = {bool: "true or false", int: "number", float: "number", str: "string", dict: "table"}


@cache
def _tree(module: str) -> ast.Module:
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin
    return ast.parse(Path(spec.origin).read_text())


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return getattr(node, "name", "")


def _with_docstrings(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, str]]:
    for node, after in pairwise([*body, ast.Pass()]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node, ast.get_docstring(node) or ""
        elif isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant):
            yield node, inspect.cleandoc(str(after.value.value))
        else:
            yield node, ""


def _find(module: str, name: str) -> tuple[str, ast.stmt | ast.Module, str] | None:
    """Follows imports to the definition. Gives its module, its node and its docstring."""
    for node, docstring in _with_docstrings(_tree(module).body):
        if _name(node) == name:
            return module, node, docstring
    for each in ast.walk(_tree(module)):
        if isinstance(each, ast.ImportFrom) and each.module and each.module.startswith("ssdgate"):
            for alias in (alias for alias in each.names if name == (alias.asname or alias.name)):
                if inspect.ismodule(it := getattr(importlib.import_module(module), name)):
                    return it.__name__, _tree(it.__name__), inspect.getdoc(it) or ""
                return _find(each.module, alias.name)
    return None


def _signature(name: str, function: ast.FunctionDef) -> str:
    parameters = re.sub(r"^(self|cls)\b[^,]*(, )?", "", ast.unparse(function.args))
    returns = ast.unparse(function.returns) if function.returns else "None"
    if "property" in " ".join(map(ast.unparse, function.decorator_list)):
        return f"{name}: {returns}"
    if "contextmanager" in map(ast.unparse, function.decorator_list):
        returns = returns.replace("Iterator", "ContextManager")
    return f"{name}({parameters})" + ("" if returns == "None" else f" -> {returns}")


def _item(code: str, text: str) -> str:
    return f"- `{code}`" + (f"<br>{' '.join(text.split())}" if text else "")


def _member(name: str, node: ast.stmt, docstring: str) -> str:
    if isinstance(node, ast.FunctionDef):
        code = _signature(name, node)
        return _item(code, docstring or ("" if code.startswith(f"{name}:") else UNDOCUMENTED))
    code = re.sub(r" = (field|Field|Layout\.\w+|_\w+)\(.*", "", ast.unparse(node))
    if isinstance(node, ast.Assign) and isinstance(value := getattr(node.value, "value", None), int):
        code += f" ({value:02X}h)" if value > 9 else ""
    if code.startswith("self.") or "Annotated[" in code or len(code) > 100:
        code = name
    return _item(code, docstring)


def _class(module: str, kind: ast.ClassDef, title: str, public: Iterable[str]) -> Iterator[str]:
    """A public base is named. The members of a private one are listed here."""
    hidden = {*INTERNAL.get(kind.name, "").split(), "exit_code", "model_config"}
    hidden -= set(_USED_BY_SUITES.get(kind.name, "").split())
    if kind.name == "SelfTest":
        hidden |= set(INTERNAL["Drive.self_test.RESULT"].split())
    inherited: list[str] = []
    for base in map(ast.unparse, kind.bases):
        if base in public:
            yield f"- It has all that `{base}` has."
        elif (found := _find(module, base)) and isinstance(found[1], ast.ClassDef):
            inherited += _class(found[0], found[1], title, public)
    yield from dict.fromkeys(inherited)  # bases may share one
    members = list(_with_docstrings(kind.body))
    for node in kind.body:
        if isinstance(node, ast.FunctionDef) and node.name in ("__init__", "__new__"):
            if kind.name in _CONSTRUCTED and kind.name == title:
                yield _item(_signature(title, node).partition(" -> ")[0], ast.get_docstring(node) or "")
            members += [each for each in _with_docstrings(node.body) if _name(each[0]).startswith("self.")]
    for node, docstring in members:
        if ast.unparse(node) == "_: KW_ONLY":
            yield "- Give the following fields by keyword."
        for name in (each.strip("( )").removeprefix("self.") for each in _name(node).split(",")):
            if name and name[0] != "_" and name not in hidden and ":meta private:" not in docstring:
                hidden.add(name)
                yield _member(name, node, docstring)


def _section(module: str, name: str, title: str, public: Iterable[str] = ()) -> Iterator[str]:
    found = _find(module, name)
    assert found, f"{module} has no {name}"
    home, node, docstring = found
    yield from ("", f"### `{title}`", "", *([docstring, ""] if docstring else []))
    if name in _RECORDS:
        yield "Its attributes are the fields of [the record](record.md)."
    elif isinstance(node, ast.ClassDef):
        yield from _class(home, node, title, public)
    elif isinstance(node, ast.Module):
        yield from _of_module(home, public)


def _of_module(module: str, public: Iterable[str] = ()) -> Iterator[str]:
    for node, docstring in _with_docstrings(_tree(module).body):
        if (name := _name(node)) and name.lstrip("(")[0] != "_" and ":meta private:" not in docstring:
            if isinstance(node, ast.ClassDef):
                yield _item(name, docstring)
                yield from (f"  {line}" for line in _class(module, node, name, public))
            else:
                yield _member(name, node, docstring)


def _exported(module: str, listed: dict[str, str]) -> Iterator[str]:
    imported = importlib.import_module(module)
    yield from ("", f"## `{module}`", "", (inspect.getdoc(imported) or "").replace("PYTEST_DONT_REWRITE", ""))
    sections: list[str] = []
    for name in sorted(imported.__all__):
        found = _find(module, name)
        assert found, f"{module} has no {name}"
        first = importlib.import_module(listed.setdefault(name, module))
        if first is not imported and getattr(first, name) is getattr(imported, name):
            yield _item(name, f"The same as `{listed[name]}.{name}`.")
        elif isinstance(found[1], ast.ClassDef | ast.Module):
            sections += _section(module, name, name, {*imported.__all__, *listed})
        else:
            yield _member(name, found[1], found[2])
    yield from sections


def _of_pytest() -> Iterator[str]:
    yield from ("", "## Fixtures", "")
    files = sorted(ROOT.glob("fixtures/*.py"))
    nodes = {_name(node): node for file in files for node in ast.parse(file.read_text()).body}
    for name in FIXTURES:
        node = nodes[name]
        assert isinstance(node, ast.FunctionDef) and node.returns
        yield _item(f"{name}: {ast.unparse(node.returns)}", ast.get_docstring(node) or UNDOCUMENTED)
    yield from ("", "## Markers", "")
    for code, text in (marker.split(": ssdgate: ") for marker in MARKERS):
        yield _item(f"@pytest.mark.{code}", f"{text[0].upper()}{text[1:]}.")
    yield from ("", "## Hook", "", *_of_module("ssdgate.plugins.hooks"))


def api() -> Iterator[str]:
    yield from ("# Python API", "", _GENERATED, "")
    yield 'A `Quantity` is a number in seconds or bytes, or a string with a unit, such as `"4 KiB"`.'
    yield from _of_pytest()
    listed: dict[str, str] = {}
    yield from _exported("ssdgate", listed)
    yield from ("", "## What `drive` gives", "", "Do not import these classes. Their members are public.")
    for title, path in _REACHED.items():
        module, _, name = f"ssdgate.{path}".rpartition(".")
        yield from _section(module, name, title)
    yield from _exported("ssdgate.nvme", listed)
    for each in pkgutil.iter_modules(nvme_modules.__path__):
        if inspect.ismodule(command := getattr(nvme, each.name, None)):
            yield from ("", f"### `{each.name}`", "", inspect.getdoc(command) or "", "")
            yield from _of_module(command.__name__, listed)
    for module in ("ssdgate.ata", "ssdgate.extend", "ssdgate.testing"):
        yield from _exported(module, listed)


def _table(columns: str, rows: Iterable[Iterable[str]]) -> Iterator[str]:
    heads = columns.split(", ")
    for row in (heads, ["---"] * len(heads), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


def _argument(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(map(str, action.choices or [action.dest.upper()])))
    forms: dict[object, str] = {0: "", "?": f"[{value}]", "*": f"[{value} ...]", "+": f"{value} ..."}
    return " ".join([*action.option_strings, forms.get(action.nargs, value)]).strip()


def cli() -> Iterator[str]:
    yield from ("# Command line", "", _GENERATED, "", f"The usual {EXIT_CODES}.")
    yield "`ssdgate --version` prints the version. `pytest --drive DRIVE` takes the options of `ssdgate run`."
    for name, purpose in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False, description=purpose)
        importlib.import_module(f"ssdgate.cli.{name}").declare(parser)
        actions = [each for each in vars(parser)["_actions"] if each.help != argparse.SUPPRESS]
        usage = [_argument(each) for each in actions if not each.option_strings or each.required]
        yield from ("", f"## `ssdgate {name}`", "")
        for text in filter(None, (parser.description, parser.epilog)):
            yield from (f"{text[0].upper()}{text[1:].rstrip('.')}.", "")
        yield from (f"`{' '.join(['ssdgate', name, *usage, '[OPTIONS]'])}`", "")
        rows = ((f"`{_argument(each)}`", (each.help or "") % vars(each)) for each in actions)
        yield from _table("Argument, Meaning", rows)


def _type(value: Any, unit: str) -> str:
    if isinstance(value, list | tuple):
        return f"{_type(value[0] if value else '', unit)} list"
    return _UNITS.get(unit) or ("number" if value is None else _TYPES.get(type(value), "table"))


def policy() -> Iterator[str]:
    yield from ("# Policy keys", "", _GENERATED, "")
    yield "The defaults are those of the `client` policy. `ssdgate policy --policy NAME` prints any other."
    yield "[Policy files](policy-files.md) explains `extends`, waivers, requirements and your own keys."
    yield "[Input](input.md) explains units."
    yield "Two runs that differ in a key that shapes the workload are not compared."
    written, tables, _ = load.written()
    known = entries(load.load())
    for table, keys in tables.items():
        rows = []
        for name, field in keys.model_fields.items():
            entry, default = known[f"{table}.{name}"], written[table].get(name)
            kind = "share or size" if entry.use.in_bytes else _type(entry.value, entry.unit)
            kind = "table list" if entry.units_inside else kind
            if type(None) in getattr(field.annotation, "__args__", ()):
                kind += ', or "none"'
            shown = "" if isinstance(default, dict | None) else f"`{json.dumps(default)}`"
            shapes = "yes" if entry.use.shapes_workload else ""
            rows.append((f"`{name}`", kind, shown, field.description or UNDOCUMENTED, shapes))
        yield from ("", f"## `[{table}]`", "", inspect.cleandoc(keys.__doc__ or ""), "")
        yield from _table("Key, Type, Default, Meaning, Shapes the workload", rows)


def rules() -> Iterator[str]:
    yield from ("# Conformance rules", "", _GENERATED, "")
    yield "[The `conformance` suite](../suites/conformance.md) explains binding and advisory rules."
    yield "A status is written as its type and its code, such as 1/0D. The source confirms the binding part."
    for file in suite.test_files("conformance"):
        module = importlib.import_module(suite.module_of("conformance", file))
        found = importlib.import_module("ssdgate.suites.conformance.rules").RULES.values()
        rows = []
        for it in (it for it in found if f"test_{it.id.replace('-', '').lower()}_{it.name}" in vars(module)):
            kind = "both" if it.binding and it.advisory else "binding" if it.binding else "advisory"
            needs = [*(["NVMe {}.{}".format(*it.since)] if it.since and it.since > (1, 0) else [])]
            needs += [f"`{each}`" for each in (*it.requires, *filter(None, [_OPT_INS.get(it.opt_in)]))]
            rows.append((it.id, it.statement, ", ".join(needs), kind, it.source))
        _, interface, *words = file.stem.split("_")
        yield from ("", f"## {'NVMe' if interface == 'nvme' else 'ATA'}: {' '.join(words)}", "")
        yield from _table("Rule, What must hold, Needs, Kind, Source", rows)


def texts() -> dict[Path, str]:
    found = {}
    for page in (api, cli, policy, rules):
        lines = [*"\n".join(page()).splitlines(), ""]
        found[FOLDER / f"{page.__name__}.md"] = "".join(f"{a}\n" for a, b in pairwise(lines) if a or b)
    return found


if __name__ == "__main__":
    for path, text in texts().items():
        path.write_text(text)
