"""A user's fio job file, read into checked jobs."""

import re
from collections.abc import Mapping
from pathlib import Path

from ssdgate.errors import Refused
from ssdgate.fio.job_files import options
from ssdgate.fio.job_files.conflicts import conflicts, past_limits
from ssdgate.fio.job_files.lines import MOST_PROBLEMS, JobText, Line, Problem, filled, refuse_any
from ssdgate.fio.job_files.sections import Section

_MAX_SECTIONS = 256
_MOST_LINES = 20_000


def _parts(line: Line) -> tuple[str, str]:
    name, _, value = line.text.partition("=")
    return name.strip(), value.strip()


class JobFile:
    """Raises Refused with all its problems."""

    def __init__(self, path: Path, variables: Mapping[str, str]) -> None:
        self.jobs: list[Section] = []
        self.dropped: dict[str, list[str]] = {}
        """The options that fio will not get, by the reason."""
        self._variables = variables
        self._problems: list[Problem] = []
        self._refused: set[str] = set()
        self._targets: dict[str, tuple[str, Line]] = {}
        text = JobText(path, variables, self._problems)
        sections = self._sections(path, text)
        shared = Section("global", Line(0, path, 0, ""))
        for header, lines in sections:
            name, section = header.text[1:-1].strip(), shared
            if name != "global":
                section = Section(name, header, dict(shared.options), dict(shared.lines))
                self.jobs.append(section)
            self._set(section, lines)
        self._order()
        for job in self.jobs:
            self._for_a_drive(job)
        # A job whose runtime was refused would be told that it has none.
        refuse_any([*self._problems, *conflicts(self.jobs, self._refused), *past_limits(self.jobs)])
        if not self.jobs:
            raise Refused(f"{path} has no job. Add a section other than [global], such as [writer].")
        text.warn_of_open_ends()

    def _sections(self, path: Path, text: JobText) -> list[tuple[Line, list[Line]]]:
        sections: list[tuple[Line, list[Line]]] = []
        stray: list[Line] = []
        for line in text:
            if re.fullmatch(r"\[.+\]", line.text):
                sections.append((line, []))
            else:
                (sections[-1][1] if sections else stray).append(line)
            if len(sections) > _MAX_SECTIONS + 1 or line.order > _MOST_LINES:
                limit = f"{_MAX_SECTIONS} sections or {_MOST_LINES:,} lines"
                refuse_any([(line, f"the file has over {limit}. Check that it is a fio job file.")])
        lines = [*stray, *(line for _, own in sections for line in own)]
        known = [options.is_known(_parts(line)[0].lower()) for line in lines[:200]]
        # Under any other name, a file must show that it is a job: `[1, 2]` alone would read the whole drive.
        if path.suffix.lower() != ".fio" and not self._problems and sum(known) * 2 < max(1, len(known)):
            raise Refused(
                f"{path} is neither a Python test nor a fio job file: "
                "few or none of its lines are fio options. Check the name."
            )
        self._problems += [
            (line, f"{line.text!r} is in no section. Put [global] or [NAME] above it.") for line in stray
        ]
        return sections

    def _set(self, section: Section, lines: list[Line]) -> None:
        # fio reads kb_base first, wherever it stands.
        for line in sorted(lines, key=lambda line: _parts(line)[0] != "kb_base"):
            if len(self._problems) > MOST_PROBLEMS:
                refuse_any(self._problems)
            name, value = _parts(line)
            try:
                options.require_allowed(name)
                if name in options.DROPPED:
                    self._drop(name, options.DROPPED[name])
                    if name in options.TARGETS:
                        self._require_one_target(name, filled(value, self._variables, needed=False), line)
                    continue
                decimal = section.options.get("kb_base") == "1000"
                if option := options.checked(name, filled(value, self._variables), decimal=decimal):
                    section.options[option[0]], section.lines[option[0]] = option[1], line
            except ValueError as problem:
                self._problems.append((line, str(problem)))
                self._refused.add(options.full_name(name))

    def _drop(self, name: str, why: str) -> None:
        if why and name not in self.dropped.setdefault(why, []):
            self.dropped[why].append(name)

    def _require_one_target(self, name: str, value: str, line: Line) -> None:
        """Jobs that were meant for several drives would make another load on one."""
        remedy = "Keep one; to test several drives, repeat --drive."
        if len(set(filter(None, re.split(r"(?<!\\):", re.sub(r"\$\{[^}]*\}", "$", value))))) > 1:
            raise ValueError(
                f"{name}={value} is refused: to fio, a colon separates several targets. {remedy}"
            )
        first, where = self._targets.setdefault(name, (value, line))
        if Path(first) != Path(value):
            place = f"line {where.number}" + ("" if where.path == line.path else f" of {where.path}")
            raise ValueError(
                f"the jobs name different targets, {value} here and {first} in {place}. {remedy}"
            )

    def _order(self) -> None:
        barrier: frozenset[Section] = frozenset()
        for index, job in enumerate(self.jobs):
            earlier = self.jobs[:index]
            job.after = barrier = frozenset(earlier) if job.number("stonewall") else barrier
            if name := job.options.get("wait_for"):
                if len(named := [each for each in earlier if each.name == name]) == 1:
                    job.options["wait_for"] = f"job{earlier.index(named[0]) + 1}"
                    job.after |= {*named, *named[0].after}
                else:
                    words = f"wait_for needs exactly one earlier job that is named {name!r}. Check the name."
                    self._problems.append(job.problem("wait_for", words))
            job.stage = max((each.stage + 1 for each in job.after), default=0)

    def _for_a_drive(self, job: Section) -> None:
        """Puts what speaks of files, or of another engine, into the terms of one drive."""
        own = job.options
        own.pop("kb_base", None)
        if "filesize" in own and "size" not in own:
            own["size"] = str(max(job.numbers("filesize")) * max(1, job.number("nrfiles")))
            job.lines["size"] = job.lines["filesize"]
        own.pop("filesize", None)
        if job.number("zonesize"):  # which older releases of fio took for granted
            own.setdefault("zonemode", "strided")
        if own.pop("nrfiles", None):
            self._drop("nrfiles", options.DROPPED["filename"])
        for name in job.of_other_engines:
            del own[name]
            self._drop(name, f"the engine {job.engine} has no such option")
        if own.pop("verify_only", "0") == "1" and not job.only_reads:
            if job.mode in (
                "write",
                "randwrite",
            ):  # fio would report the writes that it only pretends to make
                own["rw"] = own["rw"].replace("write", "read")
            else:
                words = "verify_only needs a job that only writes or only reads. Change rw."
                self._problems.append(job.problem("verify_only", words))
