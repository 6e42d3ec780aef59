"""Opening the folder of an earlier run."""

import json
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from ssdgate.analysis.trace import CommandSpan, LatencyPeak, Stall, Trace
from ssdgate.errors import Refused
from ssdgate.record.folder import RESULT
from ssdgate.record.model import FORMAT, RunRecord, TestResult, WorkloadResult
from ssdgate.text import read_text

_MAX_BYTES = 1024 * 2**20


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    record: RunRecord

    def evidence(self, test: TestResult, name: str) -> Path | None:
        """None where it was not kept, or where the record points outside the run's folder."""
        path = (self.folder / (test.evidence or "") / name).resolve()
        return (
            path if test.evidence and path.is_relative_to(self.folder.resolve()) and path.is_file() else None
        )

    def trace(self, test: TestResult, workload: WorkloadResult) -> Trace | None:
        if not (path := self.evidence(test, workload.trace)):
            return None
        try:
            fields = json.loads(read_text(path, _MAX_BYTES))
            del fields["format"]
            fields["stalls"] = [Stall(**stall) for stall in fields["stalls"]]
            fields["latency_peaks"] = [LatencyPeak(*peak) for peak in fields["latency_peaks"]]
            fields["latency_percentiles"] = {float(k): v for k, v in fields["latency_percentiles"].items()}
            fields["commands"] = [CommandSpan(**command) for command in fields["commands"]]
            fields["idle_seconds"] = frozenset(fields["idle_seconds"])
            return Trace(**fields)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise Refused(f"{path} is damaged. Copy the run's folder again.") from None


def open_run(named: str | Path) -> StoredRun:
    """Takes the folder, or its result.json."""
    folder = Path(named).parent if Path(named).name == RESULT else Path(named)
    if not (folder / RESULT).is_file():
        raise Refused(f"{folder} holds no {RESULT}. Name the --out folder of a run.")
    try:
        fields = json.loads(read_text(folder / RESULT, _MAX_BYTES))
        if isinstance(fields, dict) and fields.get("format", FORMAT) != FORMAT:
            raise Refused(
                f"{folder} has format {fields['format']!r}; this ssdgate reads {FORMAT}. Upgrade ssdgate."
            )
        return StoredRun(folder, RunRecord.model_validate(fields))
    except ValidationError as errors:
        error = errors.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise Refused(f"{folder / RESULT} is not a whole record ({cause}). Copy the run's folder again.")
