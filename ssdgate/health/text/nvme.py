"""The NVMe SMART log and self-test log, as smartctl and nvme-cli print them."""

import re

from ssdgate.health.document import Document
from ssdgate.health.text.lines import GROUPED, Lines, number, put

LOG = "nvme_smart_health_information_log"
HEADING = r"SMART/Health Information \(NVMe|Smart Log for NVME device"
# Labels in lower case, with `_` for punctuation. Most are their own keys.
_KEYS = {
    **{key: key for key in ("critical_warning", "available_spare", "available_spare_threshold")},
    **{key: key for key in ("percentage_used", "data_units_read", "data_units_written", "media_errors")},
    **{key: key for key in ("temperature", "power_cycles", "power_on_hours", "unsafe_shutdowns")},
    "unexpected_power_losses": "unsafe_shutdowns",
    "media_and_data_integrity_errors": "media_errors",
    "num_err_log_entries": "num_err_log_entries",
    "error_information_log_entries": "num_err_log_entries",
    **{f"thermal_management_t{level}_trans_count": f"thm_temp{level}_trans_count" for level in (1, 2)},
    **{f"thermal_temp_{level}_transition_count": f"thm_temp{level}_trans_count" for level in (1, 2)},
}
# Other tools and people write these too.
_COMMON = ("temperature", "power_cycles", "power_on_hours")
_COUNT = re.compile(rf"~?(?:(0x[0-9a-fA-F]{{1,32}})|({GROUPED})) ?%?(?: ?[\[(<\u2190#].*)?", re.ASCII)
_DEGREES = re.compile(r"(-?\d{1,10}) ?[^\w\s(]{0,3} ?([CFK])", re.ASCII)
_SELF_TEST_RESULTS = {
    "Completed without error": 0,
    "Aborted": 1,
    "Fatal or unknown test error": 5,
    "Completed: unknown failed segment": 6,
    "Completed: failed segments": 7,
}
_SELF_TEST = rf"\d\d? (?:Short|Extended|Vendor specific|Unknown \S+) ({'|'.join(_SELF_TEST_RESULTS)})"


def _celsius(shown: str) -> int | None:
    """Kelvin is the drive's own number, so it is taken where it stands beside another unit."""
    degrees = {unit: int(value) for value, unit in _DEGREES.findall(shown)}
    if "K" in degrees:
        return degrees["K"] - 273
    if "C" in degrees:
        return degrees["C"] if degrees["C"] < 2**16 else None  # nvme-cli 1 prints 0 K without a sign
    return round((degrees["F"] - 32) / 1.8) if "F" in degrees else None


def log_rows(lines: Lines) -> dict[int, tuple[str, str]]:
    """The key and the value as it is shown, by line."""
    start = lines.first(HEADING)
    rows = {
        at: (key, found[2])
        for at, found in lines.find(r"([A-Za-z][\w .]{5,45}): ?(.*)", range(start or 0, len(lines.all)))
        if (key := _KEYS.get("_".join(re.findall(r"[a-z0-9]+", found[1].lower()))))
    }
    own = [at for at, (key, _) in rows.items() if key not in _COMMON]
    if not own or (start is None and len(own) < 2):
        return {}
    return {at: row for at, row in rows.items() if (own[0] if start is None else start) <= at <= own[-1] + 6}


def read(lines: Lines, report: Document) -> None:
    for at, (key, shown) in log_rows(lines).items():
        if key == "temperature":
            if (degrees := _celsius(shown)) is not None:
                put(report, f"{LOG}.{key}", degrees, at)
        elif found := _COUNT.fullmatch(shown):
            put(report, f"{LOG}.{key}", int(found[1], 16) if found[1] else number(found[2]), at)
        else:
            raise lines.damaged(at)
    tests = [
        {"self_test_result": {"value": _SELF_TEST_RESULTS[row[1]], "string": row[1]}}
        for _, row in lines.find(_SELF_TEST)
    ]
    tests += [
        {"self_test_result": {"value": int(row[1], 16)}}
        for _, row in lines.find(r"Operation Result ?: ?(0x[0-9a-f]|0)\b")  # `nvme self-test-log`
    ]
    if tests:
        report["nvme_self_test_log"] = {"table": tests}
