"""What a smartctl report says of the drive's self-tests."""

from ssdgate.health.document import Document, count, dig, flag, words
from ssdgate.health.verdict import HealthFinding
from ssdgate.protocol.log_entries import SelfTest

# The results that are failures. 0 is a pass, and the others are no result: aborted, running or reserved.
_ATA_FAILURES, _NVME_FAILURES, _SCSI_FAILURES = range(3, 9), range(5, 8), range(3, 8)


def _failed(words: str) -> HealthFinding:
    return HealthFinding("self_test", True, f"the latest self-test failed: {words}")


def of_drive(latest: SelfTest) -> list[HealthFinding]:
    return [_failed(latest.words)] if latest.passed is False else []


def _table(report: Document, *path: str) -> list[Document]:
    """smartctl leaves null for an unused entry."""
    table = dig(report, *path, "table")
    return [row for row in table if isinstance(row, dict)] if isinstance(table, list) else []


def _result(entry: Document, key: str, failures: range, shift: int = 0) -> tuple[bool | None, str]:
    value = count(entry, key, "value")
    if value is None:
        return flag(entry, key, "passed"), words(entry, key, "string") or "no cause is given"
    result = value >> shift
    passed = result == 0 if result == 0 or result in failures else None
    return passed, words(entry, key, "string") or f"result {result}"


def findings(report: Document) -> list[HealthFinding]:
    """A test that was aborted neither fails the drive, nor clears the failure before it."""
    log = "ata_smart_self_test_log"
    ata = _table(report, log, "extended") or _table(report, log, "standard")
    results = [_result(row, "status", _ATA_FAILURES, 4) for row in ata]
    results += [
        _result(row, "self_test_result", _NVME_FAILURES) for row in _table(report, "nvme_self_test_log")
    ]
    scsi = (report.get(f"scsi_self_test_{number}") for number in range(20))
    results += [_result(row, "result", _SCSI_FAILURES) for row in scsi if isinstance(row, dict)]
    results = [result for result in results if result[0] is not None]
    # This status is 0 again after a power cycle, so only a failure there says anything.
    if isinstance(latest := dig(report, "ata_smart_data", "self_test"), dict):
        status = _result(latest, "status", _ATA_FAILURES, 4)
        if status[0] is False and (not results or results[0][0]):
            results.insert(0, status)
    if results and not results[0][0]:
        return [_failed(results[0][1])]
    if not all(passed for passed, _ in results):
        return [HealthFinding("self_test", False, "an earlier self-test failed, and a later one passed")]
    return []
