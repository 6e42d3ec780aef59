"""The user's files, divided among the hosts or runs that are each judged by themselves."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.fio.logs import limits
from ssdgate.fio.logs.file_kinds import LogFile, sort_out
from ssdgate.fio.logs.reports import read_summaries
from ssdgate.fio.logs.summary import Summary


@dataclass
class HostFiles:
    name: str
    logs: list[LogFile] = field(default_factory=list)
    summary: Summary | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [*(log.path for log in self.logs), *([self.summary.path] if self.summary else [])]


def _two_runs(first: object, second: object) -> Refused:
    return Refused(
        f"{first} and {second} are from different runs, or are copies. "
        "Analyze one run at a time, or give each a folder."
    )


def _of_one_run(logs: Sequence[LogFile]) -> list[LogFile]:
    shared = [log.kind for log in logs if not log.numbered]
    if len(shared) == len(set(shared)):  # each kind of log may have its own prefix
        logs = [log if log.numbered else replace(log, job="") for log in logs]
    seen: dict[tuple[str, str], Path] = {}
    models: dict[str, LogFile] = {}
    for log in logs:
        if (model := models.setdefault(log.kind, log)).numbered != log.numbered:
            raise _two_runs(model.path, log.path)
        if (first := seen.setdefault((log.job, log.kind), log.path)) != log.path:
            raise _two_runs(first, log.path)
    return list(logs)


def _hosts_of(logs: Sequence[LogFile], reports: Sequence[Path]) -> list[HostFiles]:
    """fio's client ends the name of each log with its host."""
    summaries = {
        " ".join(filter(None, (path.name if reports[1:] else "", name))): summary
        for path in reports
        for name, summary in read_summaries(path).items()
    }
    hosts: dict[str, list[LogFile]] = {}
    for log in logs:
        hosts.setdefault(log.host or "", []).append(log)
    if "" in hosts and (other := next(filter(None, hosts), None)):  # such as run_iops.1.log.bak
        raise _two_runs(hosts[""][0].path, hosts[other][0].path)
    if len(hosts) == len(summaries) == 1:
        ((name, summary),) = summaries.items()
        return [HostFiles(name, _of_one_run(logs), summary)]
    if "" in hosts and summaries:
        both = reports[:2] if reports[1:] else [f"{reports[0]} {name}" for name in summaries][:2]
        raise _two_runs(*both)
    found = [HostFiles(name, _of_one_run(hosts.pop(name.lower(), [])), it) for name, it in summaries.items()]
    return found + [HostFiles(name, _of_one_run(own)) for name, own in hosts.items()]


def _clash(logs: Sequence[LogFile], reports: Sequence[Path]) -> bool:
    """Whether two folders each have the same part of a run. Otherwise they hold one run together."""
    folders: dict[object, set[Path]] = {"report": {path.parent for path in reports}}
    for log in logs:
        folders.setdefault((log.kind, log.numbered and log.job, log.host), set()).add(log.path.parent)
    return any(len(own) > 1 for own in folders.values())


def divide(paths: Sequence[Path]) -> list[HostFiles]:
    files = sort_out(paths)
    folders = sorted({path.parent for path in (*files.reports, *(log.path for log in files.logs))})
    if _clash(files.logs, files.reports):
        hosts, common = [], os.path.commonpath(map(os.path.abspath, folders))
        for folder in folders:
            logs = [log for log in files.logs if log.path.parent == folder]
            own = _hosts_of(logs, [path for path in files.reports if path.parent == folder])
            name = os.path.relpath(folder, common)
            hosts += [replace(it, name=f"{name}/{it.name}" if own[1:] else name) for it in own]
    else:
        hosts = _hosts_of(files.logs, files.reports)
    if len(hosts) > limits.HOSTS:
        raise Refused(f"these are {len(hosts):,} hosts or runs, and the limit is {limits.HOSTS}. Name fewer.")
    for host in hosts:
        host.name = host.name or host.paths[0].absolute().parent.name or "results"
        own_folders = {path.parent for path in host.paths}
        unused = (it for it in files.unused.items() if len(hosts) == 1 or it[0].parent in own_folders)
        host.notes += [f"{path.name} is not used: {why}." for path, why in unused]
    return hosts
