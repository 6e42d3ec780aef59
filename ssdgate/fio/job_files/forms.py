"""The forms of fio's values. Each is written anew from what was parsed, so that none can carry more."""

import re
from collections.abc import Callable

from ssdgate.units import MAX_WORKLOAD_S

Form = Callable[[str], str]
"""From the user's value to the one that fio gets. Raises ValueError with what it should be."""

# fio's default, kb_base=1024, swaps the usual meanings: k and kB are 1024, KiB is 1000.
_SIZE = re.compile(r"0x([0-9a-f]{1,16})|(\d{1,18})(?:([kmgtp])(i)?)?b?", re.ASCII)
_TIME = re.compile(r"(\d{1,12})(us|usec|ms|msec|s|sec|m|h|d)?", re.ASCII)
_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6, "d": 86400 * 10**6}
_MODES = "read write trim rw readwrite trimwrite randread randwrite randtrim randrw randtrimwrite"
_DECIMAL = r"\d{1,9}(?:\.\d{0,9})?|\.\d{1,9}"
_SKEWS: dict[str, tuple[Callable[[float], bool], str]] = {
    "zipf": (lambda theta: 0 < theta != 1, "a theta above 0 other than 1, such as zipf:1.2"),
    "pareto": (lambda power: 0 < power < 1, "a power between 0 and 1, such as pareto:0.9"),
    "normal": (lambda deviation: deviation < 100, "a deviation below 100, such as normal:20"),
}
_MOST_SIZES, _MOST_ZONES = 64, 256


def matching(pattern: str, wanted: str) -> Form:
    def form(value: str) -> str:
        if not re.fullmatch(pattern, value, re.ASCII):
            raise ValueError(wanted)
        return value

    return form


def one_of(*words: str) -> Form:
    return matching("|".join(words), f"one of {', '.join(words)}")


def flag(value: str) -> str:
    return matching("[01]", "0 or 1")(value or "1")


def size(value: str) -> str:
    if not (found := _SIZE.fullmatch(value.lower())):
        raise ValueError("a whole number, such as 100, 4k or 2g")
    hexadecimal, digits, prefix, decimal = found.groups()
    power = "kmgtp".index(prefix) + 1 if prefix else 0
    number = int(hexadecimal, 16) if hexadecimal else int(digits) * (1000 if decimal else 1024) ** power
    if number >= 2**63:
        raise ValueError("a number below 2^63")
    return str(number)


def _signed(value: str) -> str:
    return str(-int(size(value[1:]))) if value.startswith("-") else size(value)


def between(least: int, most: int) -> Form:
    def form(value: str) -> str:
        if (number := int(_signed(value))) < least:
            raise ValueError("a number above 0" if least == 1 else f"at least {least}")
        if number > most:
            raise ValueError(f"at most {most}")
        return str(number)

    return form


# fio keeps most counts in 32 bits.
count, positive = between(0, 2**31 - 1), between(1, 2**63)
percent = matching(r"100|\d\d?", "a number from 0 to 100")


def size_or_share(value: str) -> str:
    return matching(r"(100|\d\d?)%", "a whole percentage")(value) if "%" in value else size(value)


def amount(value: str) -> str:
    return matching(r"\d{1,6}%", "a whole percentage")(value) if "%" in value else size(value)


def time(default_unit: str) -> Form:
    def form(value: str) -> str:
        if not (found := _TIME.fullmatch(value.lower())):
            raise ValueError("a whole number with a unit, such as 500ms, 30s or 5m")
        microseconds = int(found[1]) * _MICROSECONDS[(found[2] or default_unit).removesuffix("ec")]
        if microseconds > MAX_WORKLOAD_S * 10**6:
            raise ValueError(f"at most {MAX_WORKLOAD_S // 86400} days")
        return f"{microseconds}us"

    return form


def range_of(form: Form) -> Form:
    return lambda value: "-".join(form(end.strip()) for end in re.split("[-:]", value, maxsplit=1))


def each_direction(form: Form) -> Form:
    def each(value: str) -> str:
        if re.search(r"\d,0\d\d", value):
            raise ValueError("it without a thousands separator: fio reads a comma as READS,WRITES")
        parts = value.split(",", 2)
        return ",".join(form(part.strip()) if part or not any(parts) else "" for part in parts)

    return each


def _require_whole(shares: list[str], *, exactly: bool) -> None:
    """fio divides what is left among those that are blank."""
    total = sum(int(percent(share)) for share in shares if share)
    if total > 100 or (exactly and total < 100 and all(shares)):
        raise ValueError(f"percentages that add up to 100, not to {total}")


def _pairs(value: str, most: int) -> list[list[str]]:
    if len(entries := value.removesuffix(":").split(":")) > most:
        raise ValueError(f"at most {most} entries")
    return [[part.strip() for part in entry.partition("/")[::2]] for entry in entries]


def block_split(value: str) -> str:
    pairs = _pairs(value, _MOST_SIZES)
    written = ":".join(f"{positive(block)}/{share}" for block, share in pairs)
    _require_whole([share for _, share in pairs], exactly=False)
    return written


def priority_split(value: str) -> str:
    entry = matching(r"((100|\d\d?)(/[0-3]/[0-7](/\d{1,4})?)?)?", "entries such as 64k/25 or 64k/25/1/0")
    return ":".join(f"{positive(block)}/{entry(rest)}" for block, rest in _pairs(value, _MOST_SIZES))


def mode(value: str) -> str:
    """After the colon, a random job has a number of I/Os, and a sequential one the bytes to skip."""
    name, colon, modifier = (part.strip() for part in value.partition(":"))
    one_of(*_MODES.split())(name)
    return f"{name}:{(between(1, 2**31 - 1) if 'rand' in name else _signed)(modifier)}" if colon else name


def _zones(value: str, *, absolute: bool) -> str:
    if not value or "," in value:  # fio's manual has a set for each direction, which its parser rejects
        raise ValueError("one set of zones, such as zoned:60/10:40/90")
    pairs = _pairs(value, _MOST_ZONES)
    _require_whole([share for share, _ in pairs], exactly=True)
    if not absolute:
        _require_whole([part for _, part in pairs], exactly=False)
    return ":".join(f"{percent(share)}/{positive(part) if absolute else part}" for share, part in pairs)


def distribution(value: str) -> str:
    name, *rest = re.split("[:=]", value, maxsplit=1)
    one_of("random", *_SKEWS, "zoned", "zoned_abs")(name)
    if name.startswith("zoned"):
        return f"{name}:{_zones(''.join(rest), absolute=name != 'zoned')}"
    if name == "random" or not rest:
        return name
    is_valid, wanted = _SKEWS[name]
    skew, _, centre = matching(rf"({_DECIMAL})(:({_DECIMAL}))?", wanted)(rest[0]).partition(":")
    if not is_valid(float(skew)):
        raise ValueError(wanted)
    if float(centre or 0) > 1:
        raise ValueError("a centre from 0 to 1")
    return f"{name}:{rest[0]}"


def steady_state(value: str) -> str:
    criterion, _, limit = value.partition(":")
    one_of("iops", "iops_slope", "bw", "bw_slope")(criterion)
    if criterion.startswith("bw") and "%" not in limit:
        return f"{criterion}:{size(limit)}"
    return f"{criterion}:{matching(f'({_DECIMAL})%?', 'a limit such as iops_slope:0.1%')(limit)}"


def file_range_sync(value: str) -> str:
    ways, _, writes = value.partition(":")
    return f"{','.join(map(one_of('wait_before', 'write', 'wait_after'), ways.split(',')))}:{count(writes)}"


def with_prefixes_swapped(value: str) -> str:
    """For kb_base=1000, under which 4k is 4000 and 4KiB is 4096."""
    return re.sub(r"(?i)(?<=\d)([kmgtp])(i?)(?=b?\b)", lambda it: it[1] + ("" if it[2] else "i"), value)
