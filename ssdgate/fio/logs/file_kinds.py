"""Which of the user's files is what. Only its name says what a log's values are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.fio.logs import limits
from ssdgate.fio.logs.rows import Rows
from ssdgate.fio.logs.source import blocks, refusal

_NAME = re.compile(r"(?:(.*)[_.-])?(iops|bw|clat_hist|clat|slat|lat)(?:\.(\d+))?(?:\.log\.(.+)|[_.-].*)?")
_SAVED = (".csv", ".tsv", ".txt")
_UNUSED = {"slat": "submission latencies", "clat_hist": "a latency histogram"}


@dataclass(frozen=True)
class LogFile:
    path: Path
    kind: str
    """iops, bw, lat or clat."""
    job: str
    numbered: bool
    host: str | None


@dataclass
class RunFiles:
    logs: list[LogFile] = field(default_factory=list)
    summary: Path | None = None
    notes: list[str] = field(default_factory=list)


def _name(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz")
    return name[:-4] if name.endswith(_SAVED) else name


def _is_log(path: Path) -> bool:
    """Whether a folder's file is taken for one."""
    match = _NAME.fullmatch(name := _name(path))
    return bool(match and (".log" in name or (match[3] and path.suffix.lower() in _SAVED)))


def _expand(path: Path) -> list[Path]:
    try:
        if not path.is_dir():
            return [path]
        children = [child for child in sorted(path.iterdir()) if child.name[0] != "." and not child.is_dir()]
    except OSError as error:
        raise Refused(f"cannot read {path}: {error.strerror}. Check the path.") from None
    found = [child for child in children if _name(child).endswith(".json") or _is_log(child)]
    if not found:
        raise Refused(f"{path} holds no fio log (such as run_iops.1.log) and no JSON. Name one run's folder.")
    return found


def _is_json(path: Path) -> bool:
    if _name(path).endswith(".json"):
        return True
    if _NAME.fullmatch(_name(path)):
        return False
    first = next(blocks(path, max_line_bytes=limits.JSON_LINE_BYTES), None)
    return first is not None and b'"fio version"' in first.text


def _two_runs(first: Path, second: Path) -> Refused:
    return Refused(f"{first} and {second} are from different runs, or are copies. Analyze one run at a time.")


def sort_out(paths: Sequence[Path]) -> RunFiles:
    files, unused = RunFiles(), []
    distinct = {found.absolute(): found for named in paths for found in _expand(named)}
    if len(distinct) > limits.FILES:
        raise Refused(
            f"these are {len(distinct):,} files, and the limit is {limits.FILES:,}. Name one run's."
        )
    for path in distinct.values():
        if _is_json(path):
            if files.summary:
                raise _two_runs(files.summary, path)
            files.summary = path
        elif not (match := _NAME.fullmatch(_name(path))):
            next(iter(Rows(path)))  # a foreign file is better refused for what it holds
            raise refusal(path, 1, "its name does not say what the values are. Name it like run_iops.1.log.")
        elif match[2] in _UNUSED:
            unused.append((path, _UNUSED[match[2]]))
        else:
            job = f"{match[3] or match[1]} {match[4]}"  # fio numbers the jobs of each host
            files.logs.append(LogFile(path, match[2], job, bool(match[3]), match[4]))
    if unused and not files.logs and not files.summary:
        path, what = unused[0]
        raise refusal(path, 1, f"it holds {what}, which cannot be judged. Give an iops, bw, lat or clat log.")
    files.notes += [f"{path.name} is not used: it holds {what}." for path, what in unused]
    shared = [log.kind for log in files.logs if not log.numbered]
    if len(shared) == len(set(shared)):  # each kind of log may have its own prefix
        files.logs = [log if log.numbered else replace(log, job="") for log in files.logs]
    seen: dict[tuple[str, str], Path] = {}
    models: dict[str, LogFile] = {}
    for log in files.logs:
        # fio names all logs of a kind alike, so run_iops.1.log.bak is a copy and not another host's job.
        model = models.setdefault(log.kind, log)
        if (model.numbered, bool(model.host)) != (log.numbered, bool(log.host)):
            raise _two_runs(model.path, log.path)
        if (first := seen.setdefault((log.job, log.kind), log.path)) != log.path:
            raise _two_runs(first, log.path)
    return files
