"""Health from the NVMe SMART log and the OCP log, as nvme-cli and smartctl print them."""

import re
from dataclasses import replace

from ssdgate.health.document import Document, count, first, times, words
from ssdgate.health.snapshot import Health
from ssdgate.protocol.nvme import ocp
from ssdgate.protocol.nvme.logs import DATA_UNIT_BYTES, critical_warnings

# "critical_warrning" is how an early nvme-cli spelt it.
_WARNING = ("critical_warning", "critical_warrning")
_WEAR = ("percent_used", "percentage_used")
_MEDIA_ERRORS = ("media_errors", "media_and_data_integrity_errors")
_MEDIA_WRITTEN = "physical_media_units_written"
_TEMPERATURE = re.compile(r"(-?\d{1,3})\s*°?\s*(C|K|F)(?:elsius|elvin)?\b.*", re.IGNORECASE)
_COLDEST_KELVIN = 200


def _with_plain_keys(log: Document) -> Document:
    """Versions and plugins of nvme-cli differ in case and punctuation."""
    return {"_".join(re.findall(r"[a-z0-9]+", key.lower())): value for key, value in log.items()}


def _count(log: Document, *names: str) -> int | None:
    for name in names:
        value = log.get(name)
        if isinstance(value, dict) and "lo" in value:
            return (count(log, name, "hi") or 0) << 64 | (count(log, name, "lo") or 0)
        if isinstance(value, dict) and "value" in value:
            return count(log, name, "value")
        if name in log:
            return count(log, name)
    return None


def _temperature(log: Document) -> int | None:
    if match := _TEMPERATURE.fullmatch(words(log, "temperature") or ""):
        degrees = int(match[1])
        kelvin = {"C": degrees + 273, "K": degrees, "F": round((degrees - 32) / 1.8) + 273}[match[2].upper()]
    else:
        kelvin = _count(log, "temperature") or 0
    return kelvin - 273 if kelvin >= _COLDEST_KELVIN else None


def from_counters(log: Document) -> Health:
    """All but the temperature, which each tool gives in a unit of its own."""
    warning = _count(log, *_WARNING)
    if warning is not None and warning > 0xFF:
        raise ValueError(f"its critical_warning is {warning}, which does not fit the log's one byte")
    if len(log) > 10 and all(value in (0, "0", -273) for value in log.values()):
        raise ValueError("every value of its SMART log is 0, so the drive did not answer")
    written, read = _count(log, "data_units_written"), _count(log, "data_units_read")
    throttled = [_count(log, f"thm_temp{level}_trans_count") for level in (1, 2)]
    return Health(
        wear_used_percent=_count(log, *_WEAR),
        host_written_bytes=times(written, DATA_UNIT_BYTES),
        host_read_bytes=times(read, DATA_UNIT_BYTES),
        media_errors=_count(log, *_MEDIA_ERRORS),
        power_on_hours=_count(log, "power_on_hours"),
        critical_warnings=None if warning is None else tuple(critical_warnings(warning)),
        spare_percent=_count(log, "avail_spare", "available_spare"),
        spare_threshold_percent=_count(log, "spare_thresh", "available_spare_threshold"),
        throttle_events=None if first(*throttled) is None else sum(each or 0 for each in throttled),
        unsafe_shutdowns=_count(log, "unsafe_shutdowns", "unexpected_power_losses"),
        power_cycles=_count(log, "power_cycles"),
        error_log_entries=_count(log, "num_err_log_entries"),
        counter_unit_bytes=None if first(written, read) is None else DATA_UNIT_BYTES,
    )


def _from_ocp(log: Document) -> Health:
    """For the OCP log on its own. Beside a SMART log, that one counts errors and throttling."""
    guid = words(log, "log_page_guid")
    if guid and guid.lower().removeprefix("0x") not in (ocp.GUID[::-1].hex(), ocp.GUID.hex()):
        raise ValueError(f"its GUID is {guid[:40]}, so it is a vendor's own log and not OCP's")
    return Health(
        media_written_bytes=_count(log, _MEDIA_WRITTEN),
        media_errors=_count(log, "uncorrectable_read_error_count", "uncorrectable_read_errors"),
        throttle_events=_count(log, "number_of_thermal_throttling_events", "thermal_throttling_events"),
    )


def from_nvme_cli(document: Document) -> Health:
    """Raises ValueError with the cause where it is neither log."""
    if len(document) == 1 and isinstance(inner := next(iter(document.values())), dict):
        document = inner  # under the device's name
    log = _with_plain_keys(document)
    if _MEDIA_WRITTEN in log:
        return _from_ocp(log)
    # The endurance group log, and ssdgate's own output, share some of the keys.
    if any(key in log for key in _WARNING) and ("temperature" in log or "media_errors" in log):
        return replace(from_counters(log), temperature_c=_temperature(log))
    if said := words(log, "error"):
        raise ValueError(f"it holds only an error: {said}")
    raise ValueError("its JSON is not a smartctl report, an NVMe SMART log or an OCP log")
