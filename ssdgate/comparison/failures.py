"""The kind of a failure that broke no check, from its words. Release 0.1 stored nothing else."""

import re

from ssdgate.record.checks import describe
from ssdgate.record.model import TestResult

_KINDS = {
    "a vanished drive": r"the drive vanished|has left its bus|when the drive left its bus|did not come back",
    "a hang": r"the drive hung|no answer within|no I/O completed for|has not moved for|past its deadline",
    "wrong data": r"wrong data was read back",
    "another identity": r" now answers as ",
    "a malformed page": r"^the drive returned a malformed page",
    "failed I/O": r"^I/O failed at|the drive failed its I/O",
}
"""The simulator and the kernel say each in several ways. The first that matches holds."""
_REFUSED = re.compile(r"^the drive failed ('[^']*')")
_PLACE = re.compile(r" \(([^()\n]+\.py:\d+)\)(?= \(waived: |$)", re.MULTILINE)
_WAIVED = " (waived: "
_NUMBERS = r"\b0x[0-9a-f]+|\b\d+(?:[.,]\d+)*(?:e[+-]?\d+)?(?: (?:[nuµm]?s|min|h|[kKMGT]?i?B)\b)?"
_VALUES = re.compile(rf"b?'[^']*'|\[.*\]|{_NUMBERS}")


def kind_of(message: str) -> str:
    """The same for the same failure at another time, block or value."""
    place = _PLACE.search(message)
    text = _PLACE.sub("", message).partition(_WAIVED)[0].partition("\n")[0]
    if place:
        # Without a message of its own, only its line tells one assertion from another.
        is_bare = text.startswith(("assert ", "an assertion failed"))
        return f"the assertion at {place[1]}" if is_bare else _VALUES.sub("N", text)
    if refused := _REFUSED.match(text):
        return f"the refused command {re.sub(_NUMBERS, 'N', refused[1])}"
    found = (kind for kind, pattern in _KINDS.items() if re.search(pattern, text))
    return next(found, re.sub(_NUMBERS, "N", text).rstrip("."))


def messages_in_reason(test: TestResult) -> list[str]:
    """All but those of checks. They may be waived, or tell of the bench."""
    text, unpassed = test.reason, [check for check in test.checks if not check.passed]
    for check in unpassed:
        text = text.replace(describe(check), f"{check.name}:")
    of_checks = tuple(check.name + end for check in unpassed for end in (":", " ["))
    text = "\n".join(line for line in text.splitlines() if not line.startswith(of_checks))
    # An assertion comes first, and may have many lines.
    end = (text + "\n").index("\n", place.end()) if (place := _PLACE.search(text)) else 0
    return list(filter(None, [text[:end], *text[end:].splitlines()]))


def errors_of(test: TestResult) -> list[str]:
    """What failed it besides its checks, and is not waived."""
    if test.outcome != "fail" or test.waived:
        return []
    if test.errors is not None:
        return test.errors
    found = [message for message in messages_in_reason(test) if _WAIVED not in message]
    by_check = any(each.passed is False and not (each.is_warning or each.waiver) for each in test.checks)
    return found if found or by_check else ["it failed"]
