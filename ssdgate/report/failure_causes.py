"""The broken limits of a run, by their likely cause. One bug breaks many limits in many tests."""

import math
import re

from ssdgate.record.model import Check, TestResult

_DATA, _STALLS, _HEALTH = "Data is wrong or lost", "I/O stalls", "SMART or a log shows trouble"
_RULES = "Rules of the standard are broken"
_TITLES = {
    _RULES: r"^conformance\.",
    _DATA: r"data_|read_back|stamps_gone|every_block|others_survive|zeroes|neighbours|\.after_(flush|reset)",
    _STALLS: r"stall$|polling_margin$",
    _HEALTH: r"^health\.",
    "Performance does not settle": r"unsettled",
    "The drive is too slow": r"iops$|rate$|consistency$",
    "Commands take too long": r"latency|_time$|_delay$",
}
"""By the name of a check. The first that matches holds."""
_FOLLOWS_A_STALL = r"min_iops$|consistency$|max_latency$|min_trim_rate$"
_ERRORS = {
    _DATA: r"wrong data",
    "The drive hung or vanished": r"hung|vanished|no answer|no I/O completed|left its bus|not come back",
    "The drive lacks what the policy requires": r"which the policy requires",
}
"""By the words of a failure that no check tells."""


def _own_title(check: Check) -> str:
    return next((title for title, names in _TITLES.items() if re.search(names, check.name)), check.name)


def title_of(check: Check, test: TestResult) -> str:
    """A stall also makes the slowest second and the slowest I/O of its test."""
    stalled = any(each.passed is False and _own_title(each) == _STALLS for each in test.checks)
    return _STALLS if stalled and re.search(_FOLLOWS_A_STALL, check.name) else _own_title(check)


def of_error(reason: str) -> tuple[str, tuple[int, float]]:
    """The title and the weight."""
    found = (title for title, words in _ERRORS.items() if re.search(words, reason))
    title = next(found, "A command or an assertion failed")
    return title, (4 if title == _DATA else 3, math.inf)


def weight(check: Check, test: TestResult) -> tuple[int, float]:
    """Wrong data weighs most, then an error, a broken rule, and how many times a limit is missed."""
    own = _own_title(check)
    if check.op == "==" or check.value is None or own in (_DATA, _RULES, _HEALTH):
        return 4 if own == _DATA else 2, math.inf
    over, under = (check.value, check.limit) if check.op == "<=" else (check.limit, check.value)
    times = (
        over / under if under > 0 else math.inf if check.unit else 1 + over
    )  # a count may have the limit 0
    return int(own == title_of(check, test)), times
