"""The broken limits of a run, by their likely cause. One bug breaks many limits in many tests."""

import math
import re
import textwrap

from ssdgate.record.model import Check, TestResult

_DATA, _STALLS, _HEALTH = "Data is wrong or lost", "I/O stalls", "SMART or a log shows trouble"
_TITLES = {
    "Rules of the standard are broken": r"^conformance\.",
    _DATA: r"data_|read_back|stamps_gone|every_block|others_survive|zeroes|neighbours|\.after_(flush|reset)",
    _STALLS: r"stall$|polling_margin$",
    _HEALTH: r"^health\.",
    "Performance does not settle": r"unsettled",
    "The drive is too slow": r"iops$|rate$|consistency$",
    "Commands take too long": r"latency|_time$|_delay$",
}
"""By the name of a check. The first that matches holds."""
_FOLLOWS_A_STALL = r"min_iops$|consistency$|max_latency$|min_trim_rate$"
_LONGEST_TITLE = 100


def _own_title(check: Check) -> str:
    return next((title for title, names in _TITLES.items() if re.search(names, check.name)), check.name)


def title_of(check: Check, test: TestResult) -> str:
    """A stall also makes the slowest second and the slowest I/O of its test."""
    stalled = any(each.passed is False and _own_title(each) == _STALLS for each in test.checks)
    return _STALLS if stalled and re.search(_FOLLOWS_A_STALL, check.name) else _own_title(check)


def title_of_error(reason: str) -> str:
    """Its first words, without the numbers in which two drives would differ."""
    words = re.split(r"[.:] |\n", reason, maxsplit=1)[0].rstrip(".")
    words = textwrap.shorten(re.sub(r"\b\d[\d,.]*\b", "N", words), _LONGEST_TITLE, placeholder=" ...")
    return f"The test ended early: {words}" if words else "The test ended early"


def weight(check: Check | None, test: TestResult) -> tuple[int, float]:
    """Wrong data weighs most, then an early end, a broken rule, and how many times a limit is missed."""
    if check is None:
        return 3, math.inf
    own = _own_title(check)
    if check.op == "==" or check.value is None or own == _HEALTH:
        return 4 if own == _DATA else 2, math.inf
    over, under = (check.value, check.limit) if check.op == "<=" else (check.limit, check.value)
    times = (
        over / under if under > 0 else math.inf if check.unit else 1 + over
    )  # a count may have the limit 0
    return int(own == title_of(check, test)), times
