"""The lines of a pasted report, less what mail, forums and terminals have added."""

import re
from collections.abc import Iterator
from typing import Any

from ssdgate.health.document import Document

MAX_LINES = 50_000
_LONGEST_LINE = 500
_UNSEEN = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\u200b\ufeff]|\*\*|`|\[/?(?i:code)\]|</?(?:pre|code)>")
# The time stamp of a CI log, then the marks of a quotation.
_MARGIN = re.compile(r"(?:\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.]{0,10}Z?\]? ?)?(?:(?:>|&gt;) ?)*")
GROUPED = r"\d{1,3}(?:[,.'\u2019 ]\d{3}){1,12}|\d{1,39}"


def number(grouped: str) -> int:
    return int(re.sub(r"\D", "", grouped))


class Lines:
    """Every run of white space is one space. Blank lines stay, so that lines keep their numbers."""

    def __init__(self, text: str) -> None:
        if text.count("\n") > MAX_LINES:
            raise ValueError(f"it has more than {MAX_LINES:,} lines")
        plain = (" ".join(_UNSEEN.sub("", line[:_LONGEST_LINE]).split()) for line in text.split("\n"))
        self.all = [_MARGIN.sub("", line, count=1) for line in plain]

    def find(self, pattern: str, within: range | None = None) -> Iterator[tuple[int, re.Match[str]]]:
        """The lines that begin so, with their indexes."""
        match = re.compile(pattern, re.ASCII).match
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
