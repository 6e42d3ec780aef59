"""Holds a SATA drive's Device Statistics against its attributes, and both against what is possible."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from ssdgate.units import show

MOST_HOURS = 200_000  # over 22 years
_WRAP = 2**32
_LINK_BYTES_AN_HOUR = 600e6 * 3600
_MOST_DRIVE_WRITES = 100_000  # what SLC flash lasts
_DRIVE_WRITES_A_PERCENT = 2000
_MOST_BYTES = 2**60
_USUAL_UNITS = (2**25, 2**30, 2**20, 2**24)
_FILLERS = {2**48 - 1, 2**64 - 1, 0xFFFFFFFF, 0x64646464}
_HOURS_SURELY_USED = 24
_WEAR_POINTS_APART = 10
_SECTORS_AN_ERROR = 8


@dataclass(frozen=True)
class Sources:
    """What one drive says of one thing. For traffic, both are counts: of sectors, and of `unit`."""

    statistic: int | None = None
    attribute: int | None = None
    unit: int | None = None
    """None where no table gives it."""


@dataclass(frozen=True)
class Facts:
    """What else is known of the drive."""

    sector: int | None = None
    capacity: int | None = None
    logged_errors: int | None = None
    hours: int | None = None
    wear: int | None = None


@dataclass(frozen=True)
class Choice:
    value: int | None = None
    source: Literal["statistic", "attribute", "both"] | None = None
    note: str = ""
    unit: int | None = None
    """Of the attribute, where it is known or was worked out."""
    sources: Sources = Sources()


def _either(given: Sources, note: str = "") -> Choice:
    if given.statistic is not None:
        return Choice(given.statistic, "statistic", note)
    return Choice(given.attribute, None if given.attribute is None else "attribute", note)


def _both(given: Sources, ending: str) -> str:
    return f"the statistic says {given.statistic:,} and the attribute {given.attribute:,}; {ending}"


def _possible(given: Sources, most: float) -> tuple[Sources, str]:
    """Without what cannot be a count, and that in words."""
    wrong = {
        name: value
        for name, value in (("statistic", given.statistic), ("attribute", given.attribute))
        if value is not None and (value > most or value in _FILLERS)
    }
    said = " and ".join(f"the {name} says {value:,}" for name, value in wrong.items())
    return replace(given, **dict.fromkeys(wrong)), said and f"{said}, which is impossible for this drive"


def _lifetime_count(given: Sources, most: float) -> Choice:
    given, note = _possible(given, most)
    statistic, attribute = given.statistic, given.attribute
    if statistic is None or attribute is None or attribute <= 1.02 * statistic + 24 * bool(statistic):
        return _either(given, note)
    # An attribute may count minutes, half minutes or seconds.
    if statistic and any(abs(attribute / parts - statistic) <= 1 for parts in (60, 120, 3600)):
        return _either(given)
    return Choice(attribute, "attribute", _both(given, "the attribute is used"))


def _wear(given: Sources, _: Facts) -> Choice:
    statistic, attribute = given.statistic, given.attribute
    if statistic == 255 and (attribute or 0) < 90:
        ending = (
            "which the attribute contradicts" if attribute is not None else "and no attribute confirms it"
        )
        return _either(Sources(attribute=attribute), f"the statistic says 255, {ending}")
    if statistic is None or attribute is None:
        return _either(given)
    if statistic == 0 and 2 < attribute < 100:
        return Choice(attribute, "attribute", _both(given, "the attribute is used"))
    # An attribute stops near 100, and the statistic goes on.
    if abs(min(statistic, 100) - min(attribute, 100)) <= _WEAR_POINTS_APART:
        return _either(given)
    return Choice(note=_both(given, "nothing shows which is right"))


def _error_count(given: Sources, most: float) -> Choice:
    given, note = _possible(given, most)
    if given.statistic is None or given.attribute is None:
        return _either(given, note)
    note = "" if given.statistic == given.attribute else _both(given, "the higher is used")
    return Choice(max(given.statistic, given.attribute), "both", note)


def _sector_count(given: Sources, facts: Facts) -> Choice:
    return _error_count(given, facts.capacity // (facts.sector or 512) if facts.capacity else 2**48)


def _media_errors(given: Sources, facts: Facts) -> Choice:
    """Some drives count corrected errors in the statistic."""
    statistic, attribute, logged = given.statistic, given.attribute, facts.logged_errors
    if statistic and attribute is not None and statistic > _SECTORS_AN_ERROR * (attribute + (logged or 0)):
        if attribute or logged == 0:
            rest = _sector_count(Sources(attribute=attribute), facts)
            return replace(
                rest, note=rest.note or _both(given, "the error log does not confirm the statistic")
            )
        return Choice(None, "attribute", _both(given, "no error log shows which is right"))
    return _sector_count(given, facts)


def _most_bytes(facts: Facts, *, written: bool, confirmed: bool) -> float:
    """One source alone must also fit the hours and the wear, although those may be wrong themselves."""
    most = [float(_MOST_BYTES)]
    if written and facts.capacity:
        most.append(_MOST_DRIVE_WRITES * facts.capacity)
        if not confirmed and facts.wear is not None:
            most.append(_DRIVE_WRITES_A_PERCENT * (facts.wear + 1) * facts.capacity)
    if not confirmed and facts.hours is not None:
        most.append(_LINK_BYTES_AN_HOUR * (facts.hours + 2))
    return min(most)


def _unwrapped(statistic: int, sectors: float) -> int:
    """The count with the statistic's low 32 bits that is nearest to the attribute's."""
    return (
        statistic if statistic >= _WRAP else statistic + max(0, round((sectors - statistic) / _WRAP)) * _WRAP
    )


def _agreed(statistic: int, attribute: int, known: int | None, sector: int, most: float) -> Choice | None:
    """In which unit the attribute is the statistic, or has the statistic as its low 32 bits."""
    fitting = []
    for unit in (*([known] if known else []), sector, *_USUAL_UNITS):
        sectors = attribute * unit / sector
        whole = _unwrapped(statistic, sectors)
        slack = max(2 * unit / sector, min(2**18, statistic / 100))  # the two are not read at one moment
        if unit == known and whole != statistic:
            slack = max(slack, 2**24)  # and one may have lost more in power cuts
        if abs(whole - sectors) <= slack and whole * sector <= most:
            note = (
                ""
                if whole == statistic
                else "the statistic has wrapped at 2^32 sectors; the attribute completes it"
            )
            fitting.append(Choice(whole * sector, "statistic", note, unit))
    return min(fitting, key=lambda choice: bool(choice.note), default=None)


def _traffic(given: Sources, facts: Facts, *, written: bool) -> Choice:
    sector, unit = facts.sector or 0, given.unit
    most = _most_bytes(facts, written=written, confirmed=False)
    statistic, count = given.statistic if sector else None, given.attribute
    attribute = None if count is None or not unit else count * unit
    notes, is_used = [], (facts.hours or 0) >= _HOURS_SURELY_USED
    if attribute is not None and (attribute > most or count in _FILLERS):
        notes.append(f"the attribute gives {show(attribute, 'B')}, which is impossible for this drive")
        attribute = None
    if written and attribute == 0 and not statistic and (facts.wear or 0) > 2:
        notes.append("the attribute stays at 0")
        attribute = None

    def from_attribute(why: str) -> Choice:
        source: Literal["attribute"] | None = None if attribute is None else "attribute"
        return Choice(attribute, source, "; ".join(filter(None, (why, *notes))), unit)

    if statistic is None:
        return from_attribute("")
    if statistic == 0 and (count or (count is None and is_used)):
        return from_attribute("the statistic stays at 0")
    # Without a unit from a table, less than 1 GiB after a day's use is no count of sectors either.
    has_other_unit = attribute and unit != sector if unit else is_used and statistic * sector < 2**30
    if count and has_other_unit and abs(statistic - count) <= 1 + count / 100:
        return from_attribute("the statistic repeats the attribute, and is not in sectors")
    confirmed_most = _most_bytes(facts, written=written, confirmed=True)
    if count and (agreed := _agreed(statistic, count, unit, sector, confirmed_most)):
        return agreed
    value = statistic * sector
    if (
        statistic in _FILLERS
        or value > confirmed_most
        or value > 10 * _LINK_BYTES_AN_HOUR * ((facts.hours or MOST_HOURS) + 2)
    ):
        return from_attribute(f"the statistic says {statistic:,} sectors, which is impossible for this drive")
    if not attribute or not unit or abs(value - attribute) <= max(value, attribute) / 4 + 2 * unit:
        return Choice(value, "statistic", unit=unit)
    said = f"the statistic gives {show(value, 'B')} and the attribute {show(attribute, 'B')}"
    return Choice(note=f"{said}; nothing shows which is right")


# In the order in which they are settled: the last two need the first two.
RULES: dict[str, Callable[[Sources, Facts], Choice]] = {
    "power_on_hours": lambda given, _: _lifetime_count(given, MOST_HOURS),
    "wear_used_percent": _wear,
    "power_cycles": lambda given, _: _lifetime_count(given, _WRAP),
    "media_errors": _media_errors,
    "reallocated_sectors": _sector_count,
    "pending_sectors": _sector_count,
    "crc_errors": lambda given, _: _error_count(given, 2**48),
    "host_written_bytes": lambda given, facts: _traffic(given, facts, written=True),
    "host_read_bytes": lambda given, facts: _traffic(given, facts, written=False),
}
TRAFFIC = ("host_written_bytes", "host_read_bytes")


def _followed(field: str, first: Choice, fresh: Choice, given: Sources, sector: int) -> Choice | None:
    """The value from the source that was chosen at first, however odd it has become."""
    statistic, attribute = given.statistic, given.attribute
    if first.source == "both" and statistic is not None and attribute is not None:
        # A rise in the lower of the two is a rise too.
        moves = statistic - (first.sources.statistic or 0), attribute - (first.sources.attribute or 0)
        return replace(first, value=max(0, (first.value or 0) + (max(moves) or min(moves))))
    if first.source == "attribute" and attribute is not None:
        return replace(first, value=attribute * (first.unit or 1))
    if first.source != "statistic" or statistic is None:
        return None
    if fresh.source == "statistic" and (field not in TRAFFIC or (fresh.value or 0) >= _WRAP * sector):
        return fresh
    if not first.value and fresh.source == "attribute" and statistic <= (attribute or 0):
        return None  # while both were 0, a statistic that is stuck or in another unit could not show
    if field not in TRAFFIC:
        return replace(first, value=statistic)
    if attribute and first.unit and (first.note or first.unit == given.unit):
        statistic = _unwrapped(statistic, attribute * first.unit / sector)
    return replace(first, value=statistic * sector)


def settle(field: str, given: Sources, facts: Facts, kept: dict[str, Choice] | None = None) -> Choice:
    """`kept` has the choices of a run so far. A change of source would look like a change in the drive."""
    fresh = replace(RULES[field](given, facts), sources=given)
    if kept is None:
        return fresh
    first = kept.get(field)
    choice = first and _followed(field, first, fresh, given, facts.sector or 0)
    if choice is None and fresh.source == "attribute" and fresh.value is None:
        choice = replace(fresh, value=given.attribute)  # its rise still counts
    choice = choice or fresh
    if choice.source and not (first and first.source == choice.source == "both"):
        kept[field] = choice
    return choice
