"""One value held to one limit."""

import math

from ssdgate.analysis.reading import Reading
from ssdgate.record.model import Check, Comparison
from ssdgate.units import show

CONDITIONS = {True: "holds", False: "does not hold", None: "not measured"}


def judge(name: str, value: float | None, op: Comparison, limit: float, unit: str, detail: str = "") -> Check:
    """`passed` is None where the value is missing, or cannot be trusted either way."""
    check = Check(name=name, value=None, op=op, limit=limit, unit=unit, passed=None, detail=detail)
    if value is None or not math.isfinite(value):
        return check
    reading = value if isinstance(value, Reading) else Reading(value)
    holds = reading <= limit if op == "<=" else reading >= limit if op == ">=" else reading == limit
    doubt = reading.doubt
    if not holds:
        doubt = doubt or ("" if op == "<=" and reading.floor > limit else reading.failure_doubt)
    elif op == "<=" and reading.ceiling > limit:
        doubt = doubt or reading.ceiling_doubt
    check.value, check.passed = float(reading), None if doubt else holds
    check.detail = doubt or " ".join(filter(None, (detail, reading.detail)))
    return check


def label(check: Check) -> str:
    return f"{check.name} [{check.requirement}]" if check.requirement else check.name


def describe(check: Check) -> str:
    if check.op == "==":
        return f"{label(check)}: {check.detail or CONDITIONS[check.passed]}"
    amounts = f"{show(check.value, check.unit)}, limit {show(check.limit, check.unit)}"
    return f"{label(check)}: {amounts}. {check.detail}".strip()
