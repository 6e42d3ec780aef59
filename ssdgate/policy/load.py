"""From a policy's name or file, and `--set`, to a checked Policy."""

import difflib
import math
import os
import re
from collections.abc import Iterable, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails, PydanticUndefined

from ssdgate import registry, suite, units
from ssdgate.errors import Refused
from ssdgate.policy.keys import Keys
from ssdgate.policy.model import FORMAT, PER_TB, Entry, Policy, entries, growing
from ssdgate.text import require_format, suggest
from ssdgate.toml import MAX_DEPTH, loads, read_toml

DEFAULT = "client"
BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
_MAX_EXTENDS = 16
_STEADY_SHARE = 0.7

Layer = tuple[str, dict[str, Any]]
Tables = dict[str, type[Keys]]


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _find(name: str, beside: Path) -> Path:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if os.path.exists(beside / name):
        return beside / name
    hint = "Check the path." if "." in name or "/" in name else suggest(name.lower(), BUILT_IN, "policies")
    raise Refused(f"no policy or file is named {name!r}. {hint}")


def _file_layers(name: str) -> list[Layer]:
    """The base comes first."""
    layers: list[Layer] = []
    path = _find(name, Path())
    for _ in range(_MAX_EXTENDS):
        if not (table := read_toml(path)):
            raise Refused(f"{path} sets nothing. Check that it was saved, or name a built-in policy.")
        require_format(path, table.pop("format", FORMAT), FORMAT)
        parent = table.pop("extends", DEFAULT)
        if isinstance(health := table.get("health"), dict) and "attribute_tables" in health:
            files = _as_list(health["attribute_tables"])
            health["attribute_tables"] = [str(path.parent / str(file)) for file in files]
        layers.insert(0, (str(path), table))
        if path == BUILT_IN[DEFAULT]:
            return layers
        try:
            path = _find(str(parent), path.parent)
        except Refused as error:
            raise Refused(f"{path}: extends: {error}") from None
    raise Refused(f"{name} extends itself, or more than {_MAX_EXTENDS} policies. Check `extends`.")


def _setting_value(key: str, written: str) -> Any:
    try:
        (value,) = loads(f"value = {written}").values()
    except ValueError:
        if not (written.startswith("[") and written.endswith("]")):
            return written
        if re.search(r"\d,\d", written):
            raise Refused(
                f"--set {key}: a comma between digits may part two values or begin decimals. "
                "Put a space after it, or use a decimal point."
            ) from None
        return [item.strip().strip("\"'") for item in written[1:-1].split(",")]
    return value


def _setting_layer(setting: str) -> Layer:
    key, equals, written = (part.strip() for part in setting.partition("="))
    if not (key and equals and written):
        raise Refused(f"--set {setting!r} is not KEY=VALUE. Write it like --set consistency.duration=20s.")
    if key in ("extends", "format"):
        raise Refused(f"--set {key}: this key belongs in a policy file. Choose the policy with --policy.")
    if key.count(".") >= MAX_DEPTH:
        raise Refused(f"--set: a key is nested too deeply, past {MAX_DEPTH} levels. Check it.")
    value = _setting_value(key, written)
    for part in reversed(key.split(".")):
        value = {part: value}
    return f"--set {key}", value


def _merge(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in layer.items():
        inherited = merged.get(key)
        if isinstance(value, dict) and isinstance(inherited, dict):
            merged[key] = _merge(inherited, value)
        elif isinstance(inherited, list) and inherited and isinstance(inherited[0], dict):
            merged[key] = inherited + _as_list(value)  # such tables add up
        else:
            merged[key] = value
    return merged


def _last_to_set(layers: Sequence[Layer], location: Sequence[object]) -> int:
    def depth(table: Any) -> int:
        for level, part in enumerate(location):
            if not isinstance(table, dict) or part not in table:
                return level
            table = table[part]
        return len(location)

    return max(range(len(layers)), key=lambda index: (depth(layers[index][1]), index))


def _fit_steady_window(merged: dict[str, Any], layers: Sequence[Layer], file_count: int) -> None:
    """A run shortened past the window that it inherited keeps the method's proportions."""
    window, duration = (_last_to_set(layers, ("consistency", key)) for key in ("steady_from", "duration"))
    if window < min(duration, file_count):
        table = merged["consistency"]
        try:
            length, start = (units.parse(table[key], "s", bare=False) for key in ("duration", "steady_from"))
        except (Refused, TypeError):
            return  # validation names the key
        if start >= length:
            merged["consistency"] = table | {"steady_from": f"{math.floor(length * _STEADY_SHARE)} s"}


def _stop_growth_of_set_times(
    merged: dict[str, Any], tables: Tables, layers: Sequence[Layer], file_count: int
) -> None:
    """A time that the user sets stays as it is, unless its growth is set beside it or after it."""
    for table, keys in tables.items():
        for key in growing(keys):
            time, growth = (_last_to_set(layers, (table, name)) for name in (key, key + PER_TB))
            if growth < min(time, file_count) and isinstance(merged[table], dict):
                merged[table] = merged[table] | {key + PER_TB: "none"}


def _known_keys(tables: Tables, location: Sequence[object]) -> list[str]:
    table: Any = tables.get(str(location[0])) or Policy.model_fields[str(location[0])].annotation
    for part in location[1:]:
        table = table.model_fields[part].annotation if isinstance(part, str) else get_args(table)[0]
    return list(table.model_fields)


def _explain(error: ErrorDetails, tables: Tables) -> str:
    location = error["loc"]
    key = ".".join(part for part in location if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        known = _known_keys(tables, location[:-1])
        return f"unknown key {key!r}. {suggest(str(location[-1]), known, 'keys')}"
    if error["type"] in ("model_type", "dict_type"):
        return f"{key} must be a table of keys, not {error['input']!r}."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    return f"{key}: {error['msg'].replace('Input', 'it', 1).replace('Field required', 'it is missing')}."


def _refuse_unknown_tables(layers: Sequence[Layer], tables: Tables) -> None:
    known = [*tables, *(name for name in Policy.model_fields if name != "name" and name not in tables)]
    for origin, layer in layers:
        for name in (name for name in layer if name not in known):
            homes = [f"{table}.{name}" for table, keys in tables.items() if name in keys.model_fields]
            hint = suggest(name, [*known, "extends", "format"], "keys")
            if name == "name":
                hint = "A policy is named by its file."
            elif homes:
                hint = f"Did you mean {homes[0]!r}?"
            elif isinstance(layer[name], dict):
                hint += " If it is the table of a plugin's suite, install that plugin."
            raise Refused(f"{origin}: unknown key {name!r}. {hint}")


def _refuse_unknown_custom_keys(files: Sequence[Layer], settings: Sequence[str]) -> None:
    """A misspelt key would leave the file's limit in force."""
    tables = [layer["custom"] for _, layer in files if isinstance(layer.get("custom"), dict)]
    for setting in settings:
        key = setting.partition("=")[0].strip()
        if key.startswith("custom.") and len(parts := key.split(".")) == 3:
            known = [name for table in tables if isinstance(own := table.get(parts[1]), dict) for name in own]
            if parts[2] not in known and difflib.get_close_matches(parts[2], known, cutoff=0.85):
                raise Refused(f"--set {key}: unknown key {key!r}. {suggest(parts[2], known, 'keys')}")


def _tables(suites: Iterable[str]) -> Tables:
    """ssdgate's own, those of the built-in suites, and those of the plugins named."""
    kinds = {name: field.annotation for name, field in Policy.model_fields.items()}
    # Not issubclass: Python 3.10 takes list[X] for a class, and then raises.
    tables: dict[str, Any] = {name: it for name, it in kinds.items() if Keys in getattr(it, "__mro__", ())}
    installed = [name for name in suites if name in registry.names("suites")]
    for name in (*registry.built_in("suites"), *installed):
        if keys := suite.find(name).keys:
            if name in (*kinds, "extends", "format"):
                raise registry.broken("suites", name, f"[{name}] is a table of ssdgate's own")
            tables[name] = keys
    return tables


def _defaults(keys: type[Keys]) -> dict[str, Any]:
    return {key: it.default for key, it in keys.model_fields.items() if it.default is not PydanticUndefined}


def written(
    name: str | None = None, settings: Sequence[str] = (), suites: Iterable[str] = ()
) -> tuple[dict[str, Any], Tables, list[Layer]]:
    """Every key as it was written, before it is checked."""
    layers = _file_layers(name or DEFAULT)
    file_count = len(layers)
    layers += map(_setting_layer, settings)
    _refuse_unknown_custom_keys(layers[:file_count], settings)
    plans = [plan for _, layer in layers if isinstance(plan := layer.get("plan"), dict)]
    included = [str(each) for plan in plans for each in _as_list(plan.get("include", []))]
    tables = _tables([*suites, *included, *(table for _, layer in layers for table in layer)])
    _refuse_unknown_tables(layers, tables)
    layers[0] = "the default in the suite's code", {table: _defaults(keys) for table, keys in tables.items()}
    merged = reduce(_merge, (layer for _, layer in layers))
    _fit_steady_window(merged, layers, file_count)
    _stop_growth_of_set_times(merged, tables, layers, file_count)
    return merged, tables, layers


def load(name: str | None = None, settings: Sequence[str] = (), suites: Iterable[str] = ()) -> Policy:
    """`suites` names the plugins whose tables are needed even if no file sets them."""
    merged, tables, layers = written(name, settings, suites)
    place: tuple[str | int, ...] = ()
    try:
        for table, keys in tables.items():
            place = (table,)
            merged[table] = keys.model_validate(merged[table])
        place = ()
        policy = Policy.model_validate({**merged, "name": name or DEFAULT})
        place = ("plan", "include")
        suite.require_includable(policy.plan.include)
        for table in tables:
            place = (table,)
            merged[table].check_against(policy)
    except ValidationError as errors:
        error = errors.errors()[0]
        error["loc"] = (*place, *error["loc"])
        # Of a key inside one of several tables, such as a claim.
        entry = "".join(f" It is in entry {at + 1}." for at in error["loc"][:-1] if isinstance(at, int))
        origin = layers[_last_to_set(layers, error["loc"])][0]
        raise Refused(f"{origin}: {_explain(error, tables)}{entry}") from None
    except ValueError as error:
        raise Refused(f"{layers[_last_to_set(layers, place)][0]}: {error}") from None
    return policy


def keys_set_by_user(name: str | None = None, settings: Sequence[str] = ()) -> set[str]:
    """The keys, as "table.key", that come from `--set` or from a file that is not built in."""
    built_in = set(map(str, BUILT_IN.values()))
    layers = [*_file_layers(name or DEFAULT), *map(_setting_layer, settings)]
    tables = [item for origin, layer in layers if origin not in built_in for item in layer.items()]
    return {f"{table}.{key}" for table, keys in tables if isinstance(keys, dict) for key in keys}


def keys_of_suites(test_ids: Iterable[str], policy: str | None = None) -> dict[str, dict[str, Entry]]:
    """For each installed suite among these tests: its own keys, and those that shape it."""
    suites = {each.name: each for each in map(suite.of_test, test_ids) if each}
    known = entries(load(policy, suites=suites)) if suites else {}
    return {
        name: {key: it for key, it in known.items() if key.startswith(f"{name}.") or key in each.shaped_by}
        for name, each in sorted(suites.items(), key=lambda pair: (pair[1].position, pair[0]))
    }
