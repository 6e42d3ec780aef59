"""A file with fio's reports, as a summary for each host or run in it."""

from dataclasses import replace
from pathlib import Path
from types import ModuleType

from ssdgate.errors import Refused
from ssdgate.fio.logs import json_report, limits, normal_report, terse_report
from ssdgate.fio.logs.source import blocks, count, refusal
from ssdgate.fio.logs.summary import ALL_CLIENTS, Job, Summary
from ssdgate.units import show

_FORMS = (json_report, normal_report, terse_report)
"""Where a file has a run in several forms, the first says most."""
_HEAD_BYTES = 2**18
_SIGNS_IN_BYTES = (b'"', b"=", b"%", b"fio")


def form_of(path: Path) -> ModuleType | None:
    """None where the file's beginning has no report."""
    try:
        first = next(blocks(path, max_line_bytes=limits.REPORT_LINE_BYTES), None)
    except Refused:
        return None
    head = first.text[:_HEAD_BYTES] if first else b""
    if not any(sign in head for sign in _SIGNS_IN_BYTES):  # quick for a log
        return None
    return next((form for form in _FORMS if form.SIGN.search(head.decode(errors="replace"))), None)


def _text(path: Path) -> str:
    data, values = bytearray(), 0
    for block in blocks(path, limits.JSON_BYTES, limits.REPORT_LINE_BYTES):
        data += block.text
        values += sum(count(mark, block.text) for mark in (b",", b"[", b"{"))
        if values > limits.JSON_VALUES:
            cause = f"the report has over {limits.JSON_VALUES:,} values. Check that it is the right file."
            raise refusal(path, block.line, cause)
    return data.decode(errors="replace")


def _reports(path: Path) -> list[Summary]:
    text, forms = _text(path), [json_report]
    if not json_report.SIGN.search(text) and not text.lstrip().startswith("{"):
        if len(text) > limits.TEXT_REPORT_BYTES:
            most = show(limits.TEXT_REPORT_BYTES, "B")
            raise Refused(f"{path} holds over {most} of text. Give only its last report.")
        forms = [*(form for form in _FORMS if form.SIGN.search(text)), json_report]
    for form in forms:
        if reports := list(form.read(path, text)):
            return reports
    cause = "it has no results of fio jobs" if text.strip() else "the file is empty"
    raise refusal(path, 1, f"{cause}. Check that fio ran to its end, and give all of its output.")


def _continues(later: Summary, earlier: Summary) -> bool:
    """--status-interval writes many reports, and each covers the run so far."""
    jobs = iter(later.entries)  # one that had not begun may now be between them
    return all(any(job.may_follow(each) for job in jobs) for each in earlier.entries)


def _by_host(report: Summary) -> dict[str, Summary]:
    """A host is named with its port only where it has several."""
    jobs: dict[str, list[Job]] = {}
    for job in report.entries:
        jobs.setdefault(job.host, []).append(job)
    names = [host.rpartition(":")[0] for host in jobs]
    return {
        name if names.count(name) == 1 else host: replace(report, entries=own)
        for name, (host, own) in zip(names, jobs.items(), strict=True)
    }


def read_summaries(path: Path) -> dict[str, Summary]:
    """By name: that of the host, a number where the file has several runs, or none."""
    reports = _reports(path)
    own = [replace(it, entries=[job for job in it.entries if job.name != ALL_CLIENTS]) for it in reports]
    runs: list[Summary] = []
    for report in [it for it in own if it.entries] or reports:
        if max(report.runtimes_ms) > limits.RUN_DAYS * limits.DAY_MS:
            raise refusal(path, 1, f"the run time is over {limits.RUN_DAYS} days. Analyze a shorter run.")
        # The reports of a client's hosts may alternate. Only a process id tells those apart.
        earlier = range(len(runs))[0 if report.entries[0].process else -1 :]
        at = next((at for at in reversed(earlier) if _continues(report, runs[at])), len(runs))
        if at < len(runs):
            note = f"{path} holds several reports of a run. Only the last is used."
            report.notes = [*report.notes, note]
        runs[at : at + 1] = [report]
        if max(len(runs), len({job.host for job in report.entries})) > limits.HOSTS:
            raise Refused(f"{path} holds over {limits.HOSTS} runs or hosts. Analyze a part of it.")
    return {
        " ".join(filter(None, (host, f"#{number}" if runs[1:] else ""))): summary
        for number, run in enumerate(runs, 1)
        for host, summary in _by_host(run).items()
    }
