"""The keys of the policy that bore on a run, with their units."""

from collections.abc import Mapping
from typing import Any

from ssdgate import registry, suite
from ssdgate.comparison.values import values_of
from ssdgate.policy import load
from ssdgate.policy.model import entries
from ssdgate.record.model import RunRecord
from ssdgate.report.details import settings
from ssdgate.units import show

_OF_EVERY_TEST = ("health",)


def _shown(value: Any, unit: str) -> Any:
    if isinstance(value, list) and value and unit:
        return ", ".join(str(_shown(each, unit)) for each in value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not unit:
        return value
    if unit == "B" and value % 1000:
        for power, prefix in ((4, "Ti"), (3, "Gi"), (2, "Mi"), (1, "Ki")):
            if not value % 1024**power:
                return f"{value / 1024**power:g} {prefix}B"
    return show(value, unit)


def rows(record: RunRecord) -> list[tuple[str, str]]:
    """A suite that did not run keeps only the keys that another one used."""
    ran = [test for test in record.tests if test.outcome not in ("not-run", "unsupported")]
    suites = {each.name: each for each in map(suite.of_test, {test.id for test in ran}) if each}
    units = {each.name: each.unit for test in ran for each in values_of(test) if each.kind != "metric"}
    used = {*units, *(key for each in suites.values() for key in each.shaped_by)}
    used |= {"erase.preparation"} if any(test.erase_method for test in ran) else set()
    used |= {"consistency.steady_from"} if record.imported else set()
    known = entries(load.load(suites=suites))
    idle = {*registry.names("suites"), *(() if record.comparison else ["compare"])} - {
        *suites,
        *_OF_EVERY_TEST,
    }

    def in_units(value: Any, key: str, inside: Mapping[str, str], unit: str) -> Any:
        """Tables become dotted keys, and the tables of a list are numbered."""
        if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
            value = {str(at): each for at, each in enumerate(value, start=1)}
        if not isinstance(value, dict):
            return _shown(value, units.get(key, unit) if key not in known else unit)
        found = {}
        for name, each in value.items():
            entry = known.get(full := f"{key}.{name}".lstrip("."))
            if key not in idle or full in used:
                own = (entry.units_inside, entry.unit) if entry else (inside, inside.get(name, unit))
                found[name] = in_units(each, full, *own)
        return found

    tables = {
        name: table for name, table in record.policy.items() if name not in ("format", "name") and table
    }
    found = settings(in_units(tables, "", {}, ""))
    return [row for row in found if not record.imported or row[0] in used]
