"""Reads what a benchmark prints."""

import re


def number_after(words: str, line: str) -> float:
    found = re.search(rf"{re.escape(words)} ?(\d[\d.]*)", line)
    assert found, line
    return float(found[1])
