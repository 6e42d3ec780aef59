"""The folder of one run."""

import contextlib
import dataclasses
import fcntl
import os
import shutil
import time
from datetime import datetime, timezone
from pathlib import Path

from pydantic_core import to_json

from ssdgate.analysis.trace import Trace
from ssdgate.errors import Refused
from ssdgate.record.model import FORMAT, TestResult
from ssdgate.text import file_name
from ssdgate.units import show

RESULT = "result.json"
MIN_FREE_BYTES = 64 * 10**6
_FULL_BYTES = 10**6
_DYING_S = 2


def _sync_folder(folder: Path) -> None:
    """Or a reboot could undo the renaming."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_atomically(path: Path, content: str | bytes) -> None:
    """A reader, or a power cut, finds the old file or the new one, whole."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def timestamp(moment: datetime | None = None) -> str:
    return (moment or datetime.now(timezone.utc)).isoformat(timespec="seconds")


def evidence_folder(test: TestResult) -> str:
    return f"{file_name(test.drive)}/{file_name(test.id.replace('::', '.'))}"


def default_folder() -> Path:
    return Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}")


def _taken(folder: Path) -> Refused:
    return Refused(f"{folder} already holds a run. Choose another --out, or go on with --resume.")


def require_usable(folder: Path) -> None:
    if os.path.exists(folder / RESULT):
        raise _taken(folder)
    require_room(folder)


def require_room(folder: Path) -> None:
    try:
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


def is_full(folder: Path) -> bool:
    try:
        return shutil.disk_usage(folder).free < _FULL_BYTES
    except OSError:
        return True


def lock(folder: Path) -> None:
    """Until this process ends, so that a run cannot be resumed while it still runs."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        give_up = time.monotonic() + _DYING_S
        while True:
            try:
                return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > give_up:
                    raise Refused(f"the run in {folder} is still going. Wait for it, or stop it.") from None
                time.sleep(0.05)
    except OSError:
        return None  # some network file systems cannot lock a folder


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
    lock(folder)


def save_trace(path: Path, trace: Trace) -> None:
    fields = {field.name: getattr(trace, field.name) for field in dataclasses.fields(trace)}
    fields |= {
        "iops": (round(value, 1) for value in trace.iops),
        "bytes_per_s": (round(value) for value in trace.bytes_per_s),
        "idle_seconds": sorted(trace.idle_seconds),
        "commands": [dataclasses.asdict(command) for command in trace.commands],
        "directions": {name: dataclasses.asdict(each) for name, each in trace.directions.items()},
        "temperatures": [dataclasses.asdict(each) for each in trace.temperatures],
        "stalls": [dataclasses.asdict(stall) for stall in trace.stalls],
        "latency_peaks": (
            [round(p.start_s, 3), round(p.end_s, 3), round(p.latency_s, 6)] for p in trace.latency_peaks
        ),
    }
    path.write_bytes(to_json({"format": FORMAT, **fields}))
