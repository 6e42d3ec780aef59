"""Reading a journal back into the data model: of this release, or of 0.1, whose commands came one by one."""

import json
from pathlib import Path
from typing import Any

from ssdgate import DataModel
from ssdgate.extend import Refused

_FORMATS = (1, 2)


def _enter(model: DataModel, in_flight: dict[int, Any], entry: dict[str, Any]) -> None:
    event, name = entry["event"], entry.get("id") or entry.get("generation", 0)
    if event == "found":  # format 1: a read after a cut has settled these blocks
        model.restart(power_cut=True, keeps_writes=False)
        _fail_all(model, in_flight)
    if event in ("sent", "found"):
        kind, fua = entry.get("kind", "write"), entry.get("fua", event == "found")
        in_flight[name] = model.send(
            kind, entry["lba"], entry["blocks"], fua=fua, generation=entry.get("generation")
        )
    if event in ("acknowledged", "found"):
        pending = in_flight.pop(name)
        model.acknowledge(pending)
        if entry.get("fua"):  # format 1 says so only here
            model.acknowledge(model.send("write", pending.lba, pending.blocks, fua=True, generation=name))
    elif event == "failed":
        model.fail(in_flight.pop(name))
    elif event == "flushed":  # format 1
        model.acknowledge(model.send("flush"))
    elif event == "restart":
        model.restart(power_cut=entry["power_cut"], keeps_writes=entry["keeps_writes"])


def _fail_all(model: DataModel, in_flight: dict[int, Any]) -> None:
    while in_flight:
        model.fail(in_flight.popitem()[1])


def read_journal(path: Path) -> DataModel:
    """What the drive may hold if its power went at the last whole line. A crash may leave half a line."""
    in_flight: dict[int, Any] = {}
    try:
        with path.open(encoding="utf-8") as file:
            entries = (json.loads(line) for line in file if line.endswith("\n"))
            header = next(entries)
            if header["format"] not in _FORMATS:
                raise Refused(f"{path} has format {header['format']!r}, not 1 or 2. Upgrade ssdgate.")
            model = DataModel(header["block_size"], run=int(header["run"], 16), **header.get("claims", {}))
            for entry in entries:
                _enter(model, in_flight, entry)
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, StopIteration):
        raise Refused(f"{path} is not a power-loss journal, or is damaged.") from None
    _fail_all(model, in_flight)
    model.restart(power_cut=True, keeps_writes=False)
    return model
