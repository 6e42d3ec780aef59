"""When the tests of a drive ran, in wall time."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from ssdgate.record.model import RunRecord, TestResult, WorkloadResult


def moment(written: str) -> datetime:
    read = datetime.fromisoformat(written.replace("Z", "+00:00"))
    return read.astimezone(timezone.utc) if read.tzinfo else read.replace(tzinfo=timezone.utc)


@dataclass(frozen=True)
class TimedTest:
    test: TestResult
    start: datetime
    end: datetime
    estimated: bool

    def at(self, workload: WorkloadResult, time_s: float) -> datetime:
        """A simulated drive's clock runs ahead of the wall's, so its times are scaled to fit the test."""
        whole_s, start_s = self.test.duration_s, workload.start_s
        if not whole_s:
            return self.start
        if start_s is None:  # release 0.1: as if each followed the last, up to the end of the test
            index = next(at for at, each in enumerate(self.test.workloads) if each is workload)
            start_s = max(0, whole_s - sum(each.duration_s for each in self.test.workloads[index:]))
        length = min(self.end - self.start, timedelta(seconds=whole_s))
        return self.start + length * min(1, max(0, (start_s + time_s) / whole_s))


def _in_record_order(record: RunRecord, serial: str) -> Iterator[TimedTest]:
    now = moment(record.started)
    recorded = record.invocation.test_times.get(serial, {}) if record.invocation else {}
    for test in (test for test in record.tests if test.drive == serial):
        if times := recorded.get(test.id):
            start, end = moment(times.started), moment(times.ended or times.started)
        else:
            resumes = (moment(it.resumed) for it in record.interruptions if it.during.get(serial) == test.id)
            start = max([now, *resumes])
            end = start + timedelta(seconds=test.duration_s or 0)
        now = max(now, start, end)
        yield TimedTest(test, start, max(start, end), estimated=not times and bool(test.duration_s))


def timed_tests(record: RunRecord, serial: str) -> list[TimedTest]:
    """By their start: a resumed run may have run an early test again."""
    return sorted(_in_record_order(record, serial), key=lambda each: each.start)
