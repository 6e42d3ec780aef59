"""The folder of one run."""

import dataclasses
import json
import os
import shutil
from datetime import datetime
from pathlib import Path

from ssdgate.analysis.trace import Trace
from ssdgate.errors import Refused
from ssdgate.record.model import FORMAT
from ssdgate.units import show

RESULT = "result.json"
MIN_FREE_BYTES = 64 * 10**6


def write_atomically(path: Path, text: str) -> None:
    """A reader, or a power cut, finds the old file or the new one, whole."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def default_folder() -> Path:
    return Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}")


def _taken(folder: Path) -> Refused:
    return Refused(f"{folder} already holds a run. Choose another --out, or remove that folder.")


def require_usable(folder: Path) -> None:
    try:
        if (folder / RESULT).exists():
            raise _taken(folder)
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        free = shutil.disk_usage(nearest).free
    except OSError as error:
        raise Refused(f"cannot use {folder}: {error.strerror}. Choose another --out.") from None
    if not nearest.is_dir():
        raise Refused(f"{nearest} is not a folder. Choose another --out.")
    if free < MIN_FREE_BYTES:
        raise Refused(
            f"{folder} has {show(free, 'B')} free, and a run needs {show(MIN_FREE_BYTES, 'B')}. "
            "Make room, or choose another --out."
        )


def claim(folder: Path, first_record: str) -> None:
    """Of two runs that were given one folder, only one gets it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{RESULT}.{os.getpid()}"
        write_atomically(draft, first_record)
        try:
            os.link(draft, folder / RESULT)
        except OSError:
            # Some file systems have no hard links.
            if (folder / RESULT).exists():
                raise _taken(folder) from None
            draft.replace(folder / RESULT)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Refused(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from None


def save_trace(path: Path, trace: Trace) -> None:
    fields = {field.name: getattr(trace, field.name) for field in dataclasses.fields(trace)}
    fields |= {
        "iops": [round(value, 1) for value in trace.iops],
        "bytes_per_s": [round(value) for value in trace.bytes_per_s],
        "idle_seconds": sorted(trace.idle_seconds),
        "commands": [dataclasses.asdict(command) for command in trace.commands],
        "stalls": [dataclasses.asdict(stall) for stall in trace.stalls],
        "latency_peaks": [
            [round(p.start_s, 3), round(p.end_s, 3), round(p.latency_s, 6)] for p in trace.latency_peaks
        ],
    }
    path.write_text(json.dumps({"format": FORMAT, **fields}, separators=(",", ":")))
