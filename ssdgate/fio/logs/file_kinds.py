"""Which of the user's files is what. Only its name says what a log's values are."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from ssdgate.errors import Refused
from ssdgate.fio.logs import json_report, limits
from ssdgate.fio.logs.reports import form_of
from ssdgate.fio.logs.rows import Rows
from ssdgate.fio.logs.source import refusal

_NAME = re.compile(r"(?:(.*)[_.-])?(iops|bw|clat_hist|clat|slat|lat)(?:\.(\d+))?(?:\.log\.(.+)|[_.-].*)?")
_SAVED = (".csv", ".tsv", ".txt")
_OF_A_RECORD = ("result.json", "report.html")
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
class Files:
    logs: list[LogFile] = field(default_factory=list)
    reports: list[Path] = field(default_factory=list)
    unused: dict[Path, str] = field(default_factory=dict)
    """Each with the reason."""


def _name(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz")
    return name[:-4] if name.endswith(_SAVED) else name


def _is_log(path: Path) -> bool:
    """Whether a folder's file is taken for one."""
    match = _NAME.fullmatch(name := _name(path))
    return bool(match and (".log" in name or (match[3] and path.suffix.lower() in _SAVED)))


def _children(folder: Path) -> list[Path]:
    try:
        return [child for child in sorted(folder.iterdir()) if child.name[0] != "."]
    except OSError as error:
        raise Refused(f"cannot read {folder}: {error.strerror}. Check the path.") from None


def _require_few(count: int) -> None:
    if count > limits.FILES:
        raise Refused(f"these are {count:,} files, and the limit is {limits.FILES:,}. Name one run's.")


def _form(path: Path) -> ModuleType | None:
    """None for what is no report."""
    return json_report if _name(path).endswith(".json") else form_of(path)


def _results_in(folder: Path, files: Files) -> list[Path]:
    children = [child for child in _children(folder) if not os.path.isdir(child)]
    _require_few(len(children))
    reports = {child: form for child in children if (form := _form(child))}
    found = [child for child in children if child in reports or _is_log(child)]
    if len(found) > len(reports) > 1:  # the logs' run, in several forms
        others = [child for child, form in reports.items() if form is not json_report]
        files.unused |= dict.fromkeys(others, "the folder has another report. Name it to judge it")
    return [child for child in found if child not in files.unused]


def _expand(path: Path, files: Files) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    folders = filter(os.path.isdir, _children(path))
    below = [it for it in folders if not all(os.path.exists(it / name) for name in _OF_A_RECORD)]
    if found := _results_in(path, files):
        files.unused |= dict.fromkeys(below, "it is a folder beside the results. Name it to judge it")
        return found
    for folder in below:
        found += _results_in(folder, files)
        _require_few(len(found))
    if not found:
        raise Refused(f"{path} holds no fio log (such as run_iops.1.log) and no report. Name a run's folder.")
    return found


def sort_out(paths: Sequence[Path]) -> Files:
    files = Files()
    distinct = {found.absolute(): found for named in paths for found in _expand(named, files)}
    _require_few(len(distinct))
    for path in distinct.values():
        files.unused.pop(path, None)
        files.unused.pop(path.parent, None)
        if _form(path):
            files.reports.append(path)
        elif not (match := _NAME.fullmatch(_name(path))):
            next(iter(Rows(path)))  # a foreign file is better refused for what it holds
            raise refusal(path, 1, "its name does not say what the values are. Name it like run_iops.1.log.")
        elif match[2] in _UNUSED:
            files.unused[path] = f"it holds {_UNUSED[match[2]]}, which cannot be judged"
        else:
            files.logs.append(LogFile(path, match[2], str(match[3] or match[1]), bool(match[3]), match[4]))
    if not files.logs and not files.reports:
        path, why = next(iter(files.unused.items()))
        raise refusal(path, 1, f"{why}. Give an iops, bw, lat or clat log.")
    return files
