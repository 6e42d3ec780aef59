"""What a pasted report lacks. The text has no end mark, so a cut shows only in what should have followed."""

from ssdgate.health.document import Document, rows
from ssdgate.health.text import ata, nvme
from ssdgate.health.text.lines import Lines
from ssdgate.health.text.report import RUN

# The verdict needs no attribute after this one, and drives list them in order.
_LAST_JUDGED = 198
# smartctl prints these with -a or -x, and then goes on to the logs.
_WHOLE_REPORT = r"General SMART Values|Supported Power States|(?:Rd look-ahead|Write cache) is:"
_ERROR_LOG = r".*(?:Error Log|Error Information (?:\(NVMe|Log failed))"
_SELF_TEST_HEADING = r"(?:SMART (?:Extended )?)?Self-test [Ll]og (?:Version|structure|\(NVMe)"
_NO_SELF_TEST = (
    r"No [Ss]elf-tests|Invalid Self-test|.*Self-test(?:s| [Ll]og).* (?:not supported|failed)"
    r"|.*(?:Unknown status|Unknown result|does not support Self Test)"
)
_STATISTICS_END = (
    r"\|+_ (?:C monitored|~)|SATA Phy|Pending Defects|.*Device Statistics.* (?:not supported|failed)"
)
_LEFT_OUT = r"[\[(<]?(?:\.\.\.|\u2026|snip)"

Gap = tuple[str, bool]
"""In words, and whether it could hide a failure."""


def _of_attributes(lines: Lines, report: Document) -> list[Gap]:
    found, heading = ata.attribute_rows(lines), lines.first(ata.ATTRIBUTES_HEADING)
    if heading is None or heading > found[-1]:
        return [("its attributes have no heading, so some may be missing", True)]
    gaps = []
    if any(lines.find(_LEFT_OUT, range(heading, min(found[-1] + 2, len(lines.all))))):
        gaps.append(("lines were left out of the attributes", True))
    if not any(lines.after(found[-1])):
        early = rows(report, "ata_smart_attributes", "table")[-1]["id"] < _LAST_JUDGED
        if lines.has(_WHOLE_REPORT) and early:
            gaps.append(("it is cut off inside the attributes", True))
        elif len(lines.all) - found[-1] <= 2:  # smartctl ends the table with a blank line
            gaps.append(("nothing follows the last attribute, so there may have been more", False))
    return gaps


def _of_logs(lines: Lines, report: Document) -> list[Gap]:
    has_tests = any(key.endswith("self_test_log") for key in report) or lines.has(_NO_SELF_TEST)
    if (
        lines.has(_SELF_TEST_HEADING)
        and not has_tests
        and not lines.has("SMART Selective|SCT |Selective Self")
    ):
        return [("it is cut off inside the self-test log", True)]
    if not lines.has(_WHOLE_REPORT) or lines.has(_STATISTICS_END):
        return []
    if not has_tests and not lines.has(_ERROR_LOG):
        return [("it ends before the error log and the self-test log", False)]
    # smartctl has printed the self-test log of an NVMe drive since 7.4.
    prints_tests = nvme.LOG not in report or lines.has(r"smartctl (?:7\.(?:[4-9]|\d\d)|[89]\.)")
    if prints_tests and not has_tests and not lines.has(f"{_SELF_TEST_HEADING}|.*Information Log failed"):
        return [("it ends before the self-test log", False)]
    if lines.has("Rd look-ahead is:"):
        return [("it ends before the end of the Device Statistics", False)]
    return []


def find(lines: Lines, report: Document) -> list[Gap]:
    found, read = [], [*ata.attribute_rows(lines), *nvme.log_rows(lines)]
    if "ata_smart_attributes" in report:
        found += _of_attributes(lines, report) + _of_logs(lines, report)
    elif nvme.LOG in report:
        missing = [key for key in ("critical_warning", "media_errors") if key not in report[nvme.LOG]]
        found += (
            [(f"its SMART log lacks {' and '.join(missing)}", True)] if missing else _of_logs(lines, report)
        )
    elif lines.has(f"{ata.ATTRIBUTES_HEADING}|{nvme.HEADING}|SMART Attributes Data|{_WHOLE_REPORT}"):
        found.append(("it has no attributes and no SMART log", True))
    elif "scsi_error_counter_log" not in report:
        found.append(("it has none of the drive's error counters", False))
    if any(map(lines.is_unended, read)) and not lines.all[-1].endswith(" 0"):  # no longer number begins so
        found.append((f"its last line has no line end, and may be cut: {lines.all[-1][:100]!r}", False))
    if (runs := sum(1 for _ in lines.find(RUN))) > 1:
        found.append((f"it joins the output of {runs} commands, which were taken to be of one drive", False))
    return found
