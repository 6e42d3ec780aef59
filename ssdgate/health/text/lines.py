"""The lines of a pasted report, less what mail, forums and terminals have added."""

import re
from collections.abc import Iterator
from typing import Any

from ssdgate.health.document import Document

MAX_LINES = 50_000
_LONGEST_LINE = 500
_TAGS = "(?i:pre|code|b|i|u|strong|em|mark|span|font|color|br)"
_UNSEEN = re.compile(
    rf"\x1b\[[0-9;?]{{0,20}}[A-Za-z]|[\u200b\ufeff]|\*\*|`|[\[<]/?{_TAGS}(?:[= ][^\]>]{{0,80}})?/?[\]>]"
)
# The time stamp of a CI log, then the marks of a quotation.
_MARGIN = re.compile(r"(?:\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.]{0,10}Z?\]? ?)?(?:(?:>|&gt;) ?)*")
# What syslog, pdsh and their like put before every line shows where it stands before a heading.
_BEFORE_A_HEADING = re.compile(
    r"(.{1,120}?[:|\]]) (?:=+ START OF|ID# ATTRIBUTE_NAME|SMART overall-health|Smart Log for NVME)"
)
_MOST_PREFIXES = 8
MARK = r'(?:[^\w\s"]{1,8} ?)??'
"""Such as an arrow at the line that matters. No quotation mark: smartctl's JSON may hold its text too."""
GROUPED = r"\d{1,3}(?:[,.'\u2019 ]\d{3}){1,12}|\d{1,39}"


def number(grouped: str) -> int:
    return int(re.sub(r"\D", "", grouped))


def _without_prefixes(lines: list[str]) -> list[str]:
    """Their numbers change from line to line."""
    prefixes = (found[1] for found in map(_BEFORE_A_HEADING.match, lines) if found)
    shapes = {r"\d+".join(map(re.escape, re.split(r"\d+", prefix))) for prefix in prefixes}
    if len(shapes) > _MOST_PREFIXES:
        raise ValueError("it holds more than one report")
    prefix = re.compile(rf"^(?:{'|'.join(sorted(shapes, key=len, reverse=True))})(?: |$)")
    return [prefix.sub("", line) for line in lines] if shapes else lines


class Lines:
    """Every run of white space is one space. Blank lines stay, so that lines keep their numbers."""

    def __init__(self, text: str) -> None:
        if text.count("\n") > MAX_LINES:
            raise ValueError(f"it has more than {MAX_LINES:,} lines")
        plain = (" ".join(_UNSEEN.sub("", line[:_LONGEST_LINE]).split()) for line in text.split("\n"))
        self.all = _without_prefixes([_MARGIN.sub("", line, count=1) for line in plain])

    def find(self, pattern: str, within: range | None = None) -> Iterator[tuple[int, re.Match[str]]]:
        """The lines that begin so, perhaps after a mark, with their indexes."""
        match = re.compile(f"{MARK}(?:{pattern})", re.ASCII).match
        for at in range(len(self.all)) if within is None else within:
            if found := match(self.all[at]):
                yield at, found

    def first(self, pattern: str, start: int = 0) -> int | None:
        return next((at for at, _ in self.find(pattern, range(start, len(self.all)))), None)

    def has(self, pattern: str, start: int = 0) -> bool:
        return self.first(pattern, start) is not None

    def after(self, at: int) -> Iterator[tuple[int, str]]:
        """Some forums put a blank line after each line, so those end nothing."""
        return ((index, self.all[index]) for index in range(at + 1, len(self.all)) if self.all[index])

    def is_unended(self, at: int) -> bool:
        """Whether the text stops in this line, with no line end."""
        return at == len(self.all) - 1

    def damaged(self, at: int) -> ValueError:
        return ValueError(f"its line {at + 1} is damaged or cut off: {self.all[at][:100]!r}")


def put(document: Document, path: str, value: Any, at: int) -> None:
    """A mail may quote one report twice. Two values for one thing come from two reports."""
    *parents, key = path.split(".")
    for parent in parents:
        document = document.setdefault(parent, {})
    if document.setdefault(key, value) != value:
        raise ValueError(f"it holds more than one report: line {at + 1} differs from an earlier one")
