"""The `record` fixture: what a test keeps beside its checks."""

import numbers
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from ssdgate.access.evidence import Evidence, WorkloadEvidence
from ssdgate.analysis.trace import Trace
from ssdgate.errors import Refused
from ssdgate.record.folder import save_trace
from ssdgate.record.model import Detail, TestResult
from ssdgate.text import file_name, printable

_MOST_CELLS, _LONGEST_TEXT = 100_000, 1000
_LARGEST = 1e50
_OUR_FILES = re.compile(  # and the workloads' folders
    r"(commands|queue)\.jsonl|(kernel|console)\.log|traceback\.txt|failure|"
    r"(payloads|telemetry|(smart|ocp|error)-.*)\.(bin|json)|\d\d+-[^.]*"
)


def _cell(value: object) -> int | float | str | None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real | None):
        return printable(str(value))[:_LONGEST_TEXT]
    if value is None:
        return None
    number = int(value) if isinstance(value, numbers.Integral) else float(value)
    return number if abs(number) < _LARGEST else None  # also for NaN


class Record:
    """Keeps tables, curves and files in the test's record. The report draws them. None of them is a check."""

    def __init__(self, result: TestResult, evidence: Evidence, data: list[BaseModel]) -> None:
        self._details, self._evidence, self._data = result.details, evidence, data

    def table(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Each row has one number, string or None for each column."""
        self._details.append(self._detail(title, columns, rows))

    def curve(
        self,
        title: str,
        x: Iterable[float],
        y: Iterable[float | None],
        *,
        x_label: str = "x",
        y_label: str = "y",
    ) -> None:
        """Put the units into the labels. A `y` of None leaves a gap."""
        x, y = list(x), list(y)
        curve = self._detail(title, (x_label, y_label), zip(x, y, strict=False))
        if len(x) != len(y) or any(isinstance(cell, str) for point in curve.rows for cell in point):
            raise Refused(f"the curve {title!r} needs numbers, and as many for y as for x.")
        self._details.append(curve.model_copy(update={"kind": "curve"}))

    def _detail(self, title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Detail:
        kept: list[list[int | float | str | None]] = []
        for row in rows:
            is_row = isinstance(row, Iterable) and not isinstance(row, str)
            kept.append(list(map(_cell, row if is_row else [row])))
            if not columns or len(kept[-1]) != len(columns):
                raise Refused(f"a row of {title!r} has {len(kept[-1])} values. Give one for each column.")
            if len(kept) * len(columns) > _MOST_CELLS:
                raise Refused(f"{title!r} has over {_MOST_CELLS:,} values. Write them to record.file(NAME).")
        title, *columns = (str(_cell(str(text))) for text in (title, *columns))
        return Detail(kind="table", title=title, columns=columns, rows=kept)

    def file(self, name: str) -> Path:
        """Returns a path in the test's evidence folder, for the test to write to. The report links to it."""
        assert self._evidence.folder
        path, detail = self._evidence.folder / name, Detail(kind="file", title=name)
        if detail not in self._details:
            if name != file_name(name) or _OUR_FILES.fullmatch(name) or path.is_dir():
                raise Refused(f"{name!r} is taken, or is not a plain file name. Use letters, digits and _.-")
            self._details.append(detail)
        return path

    def data(self, model: BaseModel) -> None:
        """Keeps a pydantic model, as it is when the test ends, for the suite's own `report_section`."""
        if not isinstance(model, BaseModel):
            raise Refused(f"record.data was given a {type(model).__name__}. Pass a pydantic model.")
        self._data[:] = [model]

    def _workload(self, trace: Trace) -> WorkloadEvidence:
        if found := next((each for each in reversed(self._evidence.loads) if each.trace is trace), None):
            return found
        raise Refused("this is not the trace of one finished workload of this test.")

    def folder_of(self, trace: Trace) -> str:
        """The name of the folder that has the files of this workload."""
        return self._workload(trace).folder.name

    def leave_out(self, trace: Trace) -> None:
        """Keeps a workload out of result.json, for a test that runs thousands. Its folder stays."""
        workload = self._workload(trace)
        save_trace(workload.folder / "trace.json", trace)
        self._evidence.written_bytes += trace.written_bytes
        workload.trace = None
