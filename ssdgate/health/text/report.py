"""Turns the text of smartctl or `nvme smart-log` into the structure of smartctl's JSON."""

import re
from collections.abc import Callable

from ssdgate.health.document import Document
from ssdgate.health.text import ata, nvme
from ssdgate.health.text.lines import GROUPED, Lines, number, put

BANNER = r"smartctl (?:version |pre-)?\d+\.\d+"
RUN = f"{BANNER}|Smart Log for NVME"
_INFORMATION = r"=+ START OF INFORMATION SECTION"
_STATUS = r"SMART overall-health self-assessment test result: "
_Fields = dict[str, tuple[str, Callable[[str], object]]]

_IDENTITY: _Fields = {
    "model_family": (r"Model Family: ?(.+)", str),
    "model_name": (r"(?:Device Model|Model Number): ?(.+)", str),
    "scsi_vendor": (r"Vendor: ?(.+)", str),
    "scsi_product": (r"Product: ?(.+)", str),
    "serial_number": (r"Serial [Nn]umber: ?(.+)", str),
    "firmware_version": (r"(?:Firmware Version|Revision): ?(.+)", str),
    "user_capacity.bytes": (rf"User Capacity: ?({GROUPED}) bytes", number),
    "logical_block_size": (r"(?:Sector Sizes?|Logical block size): ?(\d{1,6}) bytes", int),
}
_READINGS: _Fields = {
    "smart_status.passed": (
        rf"(?:{_STATUS}(?=PASSED|FAILED)|SMART Health Status: (?=OK|.*\[asc))(\w+)",
        lambda word: word in ("PASSED", "OK"),
    ),
    "smart_support.available": (r"SMART support is: (Unavailable)", lambda _: False),
    "smart_support.enabled": (r"SMART support is: (Disabled)", lambda _: False),
    "ata_smart_data.self_test.status.value": (r"Self-test execution status: \( ?(\d{1,3})\)", int),
    "temperature.current": (r"Current (?:Drive )?Temperature: (-?\d{1,3}) C", int),
    "temperature.op_limit_max": (
        r"(?:Warning Comp\. Temp\. Threshold: |Min/Max recommended Temperature: \S+/ ?)(\d{1,3}) C",
        int,
    ),
    "temperature.limit_max": (r"Min/Max Temperature Limit: \S+/ ?(\d{1,3}) C", int),
    "temperature.drive_trip": (r"Drive Trip Temperature: (\d{1,3}) C", int),
    "power_on_time.hours": (
        r"(?:Accumulated power on time, hours:minutes |number of hours powered up = )(\d{1,9})[:.]",
        int,
    ),
    "scsi_percentage_used_endurance_indicator": (
        r"(?:SS Media|Percentage) used endurance \w+: (\d{1,3})%",
        int,
    ),
    "scsi_grown_defect_list": (r"Elements in grown defect list: (\d{1,10})$", int),
    "scsi_pending_defects.count": (r"Pending defect count: ?(\d{1,10}) Pending", int),
    **{
        f"scsi_error_counter_log.{way}.total_uncorrected_errors": (
            rf"{way}: (?:\d+ ){{5}}[\d.,]+ (\d{{1,20}})$",
            int,
        )
        for way in ("read", "write", "verify")
    },
}
_COMPLAINT = (
    r".*(?:[Oo]pen device.* failed|Unknown USB bridge|Unable to detect device type|Permission denied)"
    r"|Read (?:Device Identity|NVMe|SMART Data).* failed|A mandatory SMART command failed|NVMe [Ss]tatus"
)
_SCSI_SELF_TEST = (
    r"# ?\d+ (?:Default|(?:Back|Fore)ground \w+) "
    r"(Completed(?!,)|(Failed in \w+|Completed, segment failed|Unknown error))"
)
_JSON = r'.*"(?:json_format_version|smartctl|critical_warning)" ?:'
_COMMAND = r".*\b(?:smartctl|smart-log) .*?(/dev/[a-z]+\d*)"


def is_report(lines: Lines) -> bool:
    headings = (_INFORMATION, _STATUS, "SMART Health Status: ", ata.ATTRIBUTES_HEADING, nvme.HEADING)
    if lines.has("|".join((*headings, ata.SELF_TEST))):
        return True
    return bool(ata.attribute_rows(lines) or nvme.log_rows(lines)) or (
        lines.has(BANNER) and not lines.has(_JSON)
    )


def _read_fields(lines: Lines, report: Document, fields: _Fields, within: range | None = None) -> None:
    for path, (pattern, convert) in fields.items():
        for at, found in lines.find(pattern, within):
            put(report, path, convert(found[1]), at)


def _read_identity(lines: Lines, report: Document) -> None:
    """Only in smartctl's own section, if that is there: a ticket has a `Serial Number:` of its own."""
    starts = [at for at, _ in lines.find(_INFORMATION)]
    if len(starts) > 100:
        raise ValueError("it holds more than one report")
    for start in starts:
        end = lines.first(rf"=+ START OF|{_STATUS}|{ata.ATTRIBUTES_HEADING}", start + 1)
        _read_fields(lines, report, _IDENTITY, range(start, end or len(lines.all)))
    if not starts:
        _read_fields(lines, report, _IDENTITY)
    if "scsi_product" in report and starts:
        report["scsi_model_name"] = f"{report.get('scsi_vendor', '')} {report['scsi_product']}"
    if not re.search(r"[^\W_xX]", report.get("serial_number", "")):  # masked
        report.pop("serial_number", None)


def _require_one_drive(lines: Lines, report: Document) -> None:
    """Parts of two reports may have no line in common."""
    protocols = {key.partition("_")[0] for key in report} & {"ata", "nvme"}
    runs = sum(1 for _ in lines.find(RUN))
    devices = {found[1] for _, found in lines.find(_COMMAND)} if runs > 1 else set()
    if len(protocols) > 1 or len(devices) > 1 or lines.has(_JSON):
        raise ValueError("it holds more than one report")


def parse(lines: Lines) -> Document:
    report: Document = {}
    _read_identity(lines, report)
    _read_fields(lines, report, _READINGS)
    for index, (_, row) in enumerate(lines.find(_SCSI_SELF_TEST)):
        result = 7 if row[2] else 0
        report[f"scsi_self_test_{index}"] = {"result": {"value": result, "string": row[1]}}
    ata.read(lines, report)
    nvme.read(lines, report)
    _require_one_drive(lines, report)
    if "ata_smart_attributes" in report:  # smartctl 5 prints no sector size
        report.setdefault("logical_block_size", 512)
    report["smartctl"] = {"messages": [{"string": lines.all[at]} for at, _ in lines.find(_COMPLAINT)]}
    return report
