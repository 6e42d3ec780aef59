"""The lines of a job file, with those that it includes and the values of its variables."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ssdgate.errors import Refused
from ssdgate.fio.job_files.options import NAMES
from ssdgate.text import MAX_FILE_BYTES, one_line, read_settings, warn_of_open_end

MOST_PROBLEMS = 50
MAX_LINE = 1000
_MOST_INCLUDES, _DEEPEST_INCLUDE = 256, 8
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_VARIABLE = re.compile(rf"\$\{{({_NAME})\}}|\$(ncpus|pagesize)\b")
_KEYWORDS = {"ncpus": "SC_NPROCESSORS_ONLN", "pagesize": "SC_PAGESIZE"}


class Line(NamedTuple):
    order: int
    path: Path
    number: int
    text: str


Problem = tuple[Line, str]


def refuse_any(problems: Iterable[Problem]) -> None:
    """All at once, each on a line. One in [global], or in a file that is included twice, is told once."""
    each = (f"{line.path}, line {line.number}: {words}" for line, words in sorted(problems))
    if told := list(dict.fromkeys(map(one_line, each))):
        more = ["There are more problems."] if len(told) > MOST_PROBLEMS else []
        raise Refused("\n".join([*told[:MOST_PROBLEMS], *more]))


def checked_variables(given: Iterable[tuple[str, object]]) -> dict[str, str]:
    variables: dict[str, str] = {}
    for name, value in ((str(name), str(value).strip()) for name, value in given):
        # An empty value is most likely a pipeline's unset variable.
        if not (re.fullmatch(_NAME, name) and value):
            raise Refused(
                f"the job variable {name[:80]!r} lacks a plain name or a value. "
                "Write it like --job-var SIZE=4g."
            )
        if len(name + value) > MAX_LINE or not value.isprintable():
            raise Refused(f"a job variable must be one line of text, of up to {MAX_LINE} characters.")
        if variables.setdefault(name, value) != value:
            raise Refused(f"the job variable {name} is given twice. Keep one.")
    return variables


def filled(value: str, variables: Mapping[str, str], *, needed: bool = True) -> str:
    """Only a value is filled, once its line is taken apart, so that no variable can add an option."""
    missing = [name for name, _ in _VARIABLE.findall(value) if name and name not in variables]
    if missing and needed:
        flags = " ".join(f"--job-var {name}=VALUE" for name in dict.fromkeys(missing))
        raise ValueError(f"${{{missing[0]}}} has no value. Give {flags}, or `variables` to FioJob.")
    value = _VARIABLE.sub(
        lambda it: variables.get(it[1], it[0]) if it[1] else str(os.sysconf(_KEYWORDS[it[2]])), value
    )
    if len(value) > MAX_LINE:
        raise ValueError(f"with its variables, it has over {MAX_LINE} characters. Shorten them.")
    return value


class JobText:
    """Yields the lines that are neither blank nor comments. What is amiss goes to `problems`."""

    def __init__(self, path: Path, variables: Mapping[str, str], problems: list[Problem]) -> None:
        self._path, self._variables, self._problems = path, variables, problems
        self._texts: dict[Path, str] = {}
        self._lines = self._characters = self._includes = 0

    @property
    def paths(self) -> list[Path]:
        return list(self._texts)

    def __iter__(self) -> Iterator[Line]:
        return self._lines_of(self._text(self._path), (self._path,))

    def warn_of_open_ends(self) -> None:
        for path, text in self._texts.items():
            warn_of_open_end(path, text)

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            self._texts[path] = read_settings(path, (*NAMES, "include"), (";", "#"))
        self._characters += len(self._texts[path])
        return self._texts[path]

    def _lines_of(self, text: str, chain: tuple[Path, ...]) -> Iterator[Line]:
        for number, whole in enumerate(text.split("\n"), 1):
            if len(self._problems) > MOST_PROBLEMS:
                return
            if not (words := re.split("[;#]", whole, maxsplit=1)[0].strip()):
                continue
            self._lines += 1
            line = Line(self._lines, chain[-1], number, words)
            try:
                if len(words) > MAX_LINE:
                    raise ValueError(f"it has over {MAX_LINE} characters. Check that this is a fio job file.")
                if words.startswith("[") and len(chain) > 1:
                    raise ValueError("fio allows no section in an included file. Move it to the job file.")
                if words.split()[0] == "include":
                    path = self._included(words.removeprefix("include").strip(), chain)
                    yield from self._lines_of(self._text(path), (*chain, path))
                else:
                    yield line
            except (ValueError, Refused) as problem:
                self._problems.append((line, str(problem)))

    def _included(self, name: str, chain: tuple[Path, ...]) -> Path:
        name = filled(name, self._variables)
        path = Path(os.path.normpath(chain[-1].parent / name))
        if os.path.isabs(name) or os.pardir in Path(os.path.relpath(path, self._path.parent)).parts:
            raise ValueError(f"include {name} leaves the folder of the job file. Put that file beside it.")
        if not os.path.isfile(path):
            raise ValueError(f"there is no file {name!r} beside this one to include. Check the name.")
        if any(path.samefile(each) for each in chain):
            raise ValueError(f"{name} includes itself. Remove the line.")
        self._includes += 1
        if self._includes > _MOST_INCLUDES or len(chain) > _DEEPEST_INCLUDE:
            raise ValueError(
                f"a job may have {_MOST_INCLUDES} includes, {_DEEPEST_INCLUDE} levels deep. Join some files."
            )
        if self._characters + path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"with {name}, the job is larger than 1 MiB. Check that it is the right file.")
        return path
