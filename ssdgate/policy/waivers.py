"""The policy's entries that name checks: waivers for known bugs, and requirements of a specification."""

import re
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints, model_validator

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.policy.keys import Keys

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
AROUND_EVERY_TEST = (
    "health.max_new_*",
    "health.max_lost_spare_percent",
    "health.counters_never_fall",
    "health.critical_warnings",
)


def matches(pattern: str, text: str) -> bool:
    """Only `*` is special: test ids hold brackets."""
    return fnmatchcase(text, re.sub(r"[\[?]", r"[\g<0>]", pattern))


def in_test(pattern: str | None, test_id: str) -> bool:
    """A test's name stands for all its parameters."""
    return pattern is None or any(matches(pattern, name) for name in (test_id, test_id.partition("[")[0]))


class Waiver(Keys):
    reason: Text
    model: Text
    firmware: Text = "*"
    check: Text | None = None
    test: Text | None = None

    @model_validator(mode="after")
    def _names_something(self) -> "Waiver":
        if self.check is None and self.test is None:
            raise ValueError('it must name a check or a test, like check = "stalls.max_stall".')
        return self

    def is_for(self, model: str, firmware: str) -> bool:
        return matches(self.model, model) and matches(self.firmware, firmware)

    def covers(self, test_id: str, check: str | None) -> bool:
        """A failure that is no check's, such as an `assert`, needs a waiver for the whole test.

        The checks of health that run around every test are not the test's own, and must be named.
        """
        is_for_any_check = not (self.check or "").strip("*.")
        if check and is_for_any_check and any(matches(each, check) for each in AROUND_EVERY_TEST):
            return False
        is_named = self.check is None or (check is not None and matches(self.check, check))
        return is_named and in_test(self.test, test_id)


def _readable(written: str | float) -> str | float:
    try:
        units.parse(written, units.unit_of(written))
    except Refused as error:
        raise ValueError(str(error)) from None
    return written


class Requirement(Keys):
    id: Text
    check: Text
    test: Text | None = None
    limit: Annotated[str | float, BeforeValidator(_readable)] | None = None
    """The specification's own."""

    def covers(self, test_id: str, check: str) -> bool:
        return matches(self.check, check) and in_test(self.test, test_id)

    def is_shown_by(self, op: str, limit: float, unit: str) -> bool:
        """A check that was loosened beyond the specification could pass a drive that breaks it."""
        if self.limit is None:
            return True
        own_unit = units.unit_of(self.limit, self.check)
        if own_unit not in ("", unit):
            return False
        own = units.parse(self.limit, own_unit)
        return limit >= own if op == ">=" else limit <= own
