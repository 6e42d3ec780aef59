"""Known bugs that the policy lets pass."""

import re
from typing import Annotated

from pydantic import StringConstraints, model_validator

from ssdgate.policy.quantities import Table

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _matches(pattern: str, text: str) -> bool:
    """Only `*` is special: test ids hold brackets."""
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text, re.DOTALL))


class Waiver(Table):
    reason: _Text
    model: _Text
    firmware: _Text = "*"
    check: _Text | None = None
    test: _Text | None = None

    @model_validator(mode="after")
    def _names_something(self) -> "Waiver":
        if self.check is None and self.test is None:
            raise ValueError('it must name a check or a test, like check = "stalls.max_stall".')
        return self

    def is_for(self, model: str, firmware: str) -> bool:
        return _matches(self.model, model) and _matches(self.firmware, firmware)

    def covers(self, test_id: str, check: str | None) -> bool:
        """A failure that is no check's, such as an `assert`, needs a waiver for the whole test."""
        names = (test_id, test_id.partition("[")[0])
        in_test = self.test is None or any(_matches(self.test, name) for name in names)
        return in_test and (self.check is None or (check is not None and _matches(self.check, check)))
