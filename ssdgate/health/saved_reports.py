"""Health from a file that a user brings, whichever tool wrote it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.health import smartctl
from ssdgate.health.document import Document, parse, words
from ssdgate.health.nvme_json import from_nvme_cli
from ssdgate.health.snapshot import Health
from ssdgate.health.text import gaps, report
from ssdgate.health.text.lines import Lines
from ssdgate.health.verdict import HealthFinding, Reading
from ssdgate.protocol.nvme import ocp
from ssdgate.text import read_text

_STANDARD_INPUT = Path("/dev/stdin")
_MAX_FILES = 100_000
_MAX_FILE_BYTES = 4 * 2**20
_QUOTED = re.compile(r"^(?:> ?)+", re.MULTILINE)
_REMEDY = (
    "Save one drive's whole output, as root, of `smartctl -x DEVICE` or `smartctl --json -x DEVICE` "
    "(behind USB or RAID, with -d), `nvme smart-log DEVICE` or `nvme ocp smart-add-log DEVICE -o json`."
)


def _raw_page(path: Path) -> bytes:
    """Only a plain file is opened here: a pipe can be read but once."""
    if path == _STANDARD_INPUT:
        return b""
    try:
        if path.is_block_device() or path.is_char_device():
            raise Refused(f"{path} is a device, not a saved report. To read a drive, use --drive {path}.")
        return path.read_bytes() if path.is_file() and path.stat().st_size == ocp.LENGTH else b""
    except OSError:
        return b""  # read_text names the cause


def _from_smartctl(document: Document, tables: Sequence[Path]) -> Reading:
    def named(*keys: str) -> str | None:
        return next(filter(None, (words(document, key) for key in keys)), None)

    return replace(
        smartctl.from_report(document, tables),
        model=named("model_name", "scsi_model_name"),
        serial=named("serial_number"),
        firmware=named("firmware_version", "scsi_revision", "revision"),
        simulated=words(document, "smartctl", "build_info") == "(simulated)",
    )


def from_text(text: str, tables: Sequence[Path] = ()) -> Reading:
    """JSON or plain text. Raises ValueError with the cause."""
    # The lines of JSON begin with a quotation mark or a bracket, so none is taken for a line of a report.
    if report.is_report(lines := Lines(text)):
        document = report.parse(lines)
        reading, found = _from_smartctl(document, tables), gaps.find(lines, document)
        notes = (HealthFinding("report", False, f"the report may not be whole: {gap}") for gap, _ in found)
        return replace(
            reading, remarks=(*reading.remarks, *notes), is_partial=any(hides for _, hides in found)
        )
    if text.strip() and "{" not in text and '":' not in text:
        raise ValueError("it holds no JSON, and no text of smartctl or `nvme smart-log`")
    document = parse(_QUOTED.sub("", text))
    if smartctl.is_report(document):
        return _from_smartctl(document, tables)
    return smartctl.without_impossible(from_nvme_cli(document))


def _read(path: Path, tables: Sequence[Path]) -> Reading:
    page = _raw_page(path)
    if log := ocp.smart(page):
        media, errors = log["media_written_bytes"], log["uncorrectable_reads"]
        return Reading(
            Health(media_written_bytes=media, media_errors=errors, throttle_events=log["throttle_events"])
        )
    if b"\0\0\0\0" in page:
        raise ValueError("it is a binary page without the GUID of the OCP log")
    return from_text(read_text(path, _MAX_FILE_BYTES), tables)


def read(path: Path, tables: Sequence[Path] = ()) -> Reading:
    try:
        reading = _read(_STANDARD_INPUT if path == Path("-") else path, tables)
        if reading.health == Health() and reading.verdict != "fail":
            raise ValueError("it holds no SMART data")
        return reading
    except ValueError as error:
        raise Refused(f"cannot judge {path}: {error}. {_REMEDY}") from None


def _within(folder: Path) -> Iterator[Path]:
    """No pipes, which would wait for ever. A link that leads nowhere is named as unreadable."""

    def refuse(error: OSError) -> None:
        raise Refused(f"cannot list {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if os.path.isfile(path) or not os.path.exists(path))


def listed(paths: Sequence[Path], but: Path | None = None) -> list[Path]:
    """The files, with those of each folder in its place."""
    found: dict[Path, None] = {}
    for path in paths:
        files = list(islice(_within(path), _MAX_FILES + 1)) if os.path.isdir(path) else [path]
        files = [file for file in files if not but or os.path.abspath(file) != os.path.abspath(but)]
        if not files:
            raise Refused(f"the folder {path} has no reports. Check the path.")
        found |= dict.fromkeys(files)
    if len(found) > _MAX_FILES:
        raise Refused(f"there are more than {_MAX_FILES:,} files. Name a smaller folder.")
    return list(found)
