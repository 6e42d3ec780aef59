"""`ssdgate policy`: every key with its value and its help, as a policy file."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from ssdgate import registry
from ssdgate.policy import load
from ssdgate.policy.model import FORMAT
from ssdgate.run import options


def declare(parser: argparse.ArgumentParser) -> None:
    options.declare(parser.add_argument, "--policy", "--set")


def _in_toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{json.dumps(key)} = {_in_toml(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_in_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _settings(table: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        name = path + (key if key.isidentifier() and key.isascii() else json.dumps(key))
        if isinstance(value, dict) and value:
            yield from _settings(value, f"{name}.")
        else:
            yield name, f"{name} = {_in_toml(value)}"


def execute(arguments: argparse.Namespace) -> int:
    given = (arguments.ssdgate_policy, arguments.ssdgate_set or (), registry.names("suites"))
    load.load(*given)
    written, tables, _ = load.written(*given)
    lines = [f"format = {FORMAT}"]
    for name, table in written.items():
        fields = tables[name].model_fields if name in tables else {}
        for entry in table if isinstance(table, list) else [table]:
            lines += ["", f"[[{name}]]" if isinstance(table, list) else f"[{name}]"]
            if name in tables and tables[name].__doc__:
                lines.append(f"# {' '.join(str(tables[name].__doc__).split())}")
            for key, line in _settings(entry):
                about = fields[key].description if key in fields else None
                lines.append(f"{line:<36}  # {about}" if about else line)
    for line in lines:  # a terminal would obey a control character, so it gets TOML's escape
        print("".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in line))
    return 0
