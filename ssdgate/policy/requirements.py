"""Which requirement of a specification a check tests."""

from typing import Annotated

from pydantic import BeforeValidator

from ssdgate import units
from ssdgate.errors import Refused
from ssdgate.policy.keys import Keys
from ssdgate.policy.waivers import Text, in_test, matches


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
