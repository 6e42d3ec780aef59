"""Health from a file that a user brings, whichever tool wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.health import smartctl
from ssdgate.health.document import parse, words
from ssdgate.health.nvme_json import from_nvme_cli
from ssdgate.health.snapshot import Health
from ssdgate.protocol.nvme import ocp
from ssdgate.text import read_text

_MAX_FILE_BYTES = 4 * 2**20
_REMEDY = (
    "Save one drive's whole output, as root, of `smartctl --json -x DEVICE` (behind USB or RAID, with -d), "
    "`nvme smart-log DEVICE -o json` or `nvme ocp smart-add-log DEVICE -o json`."
)


@dataclass(frozen=True)
class DriveHealth:
    health: Health
    model: str | None = None
    serial: str | None = None
    firmware: str | None = None
    simulated: bool = False


def _raw_page(path: Path) -> bytes:
    """Only a plain file is opened here: a pipe can be read but once."""
    try:
        if path.is_block_device() or path.is_char_device():
            raise Refused(f"{path} is a device, not a saved report. To read a drive, use --drive {path}.")
        return path.read_bytes() if path.is_file() and path.stat().st_size == ocp.LENGTH else b""
    except OSError:
        return b""  # read_text names the cause


def _read(path: Path, tables: Sequence[Path]) -> DriveHealth:
    page = _raw_page(path)
    if log := ocp.smart(page):
        media, errors = log["media_written_bytes"], log["uncorrectable_reads"]
        health = Health(
            media_written_bytes=media, media_errors=errors, throttle_events=log["throttle_events"]
        )
        return DriveHealth(health)
    if b"\0\0\0\0" in page:
        raise ValueError("it is a binary page without the GUID of the OCP log")
    document = parse(read_text(path, _MAX_FILE_BYTES))
    if not smartctl.is_report(document):
        return DriveHealth(from_nvme_cli(document))

    def named(*keys: str) -> str | None:
        return next(filter(None, (words(document, key) for key in keys)), None)

    return DriveHealth(
        smartctl.from_report(document, tables),
        model=named("model_name", "scsi_model_name"),
        serial=named("serial_number"),
        firmware=named("firmware_version", "scsi_revision", "revision"),
        simulated=words(document, "smartctl", "build_info") == "(simulated)",
    )


def read(path: Path, tables: Sequence[Path] = ()) -> DriveHealth:
    try:
        reading = _read(path, tables)
        if reading.health == Health():
            raise ValueError("it holds no SMART data")
        return reading
    except ValueError as error:
        raise Refused(f"cannot judge {path}: {error}. {_REMEDY}") from None
