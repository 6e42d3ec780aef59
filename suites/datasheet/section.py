"""The report's table of claims."""

import re
from pathlib import Path

from ssdgate import show
from ssdgate.extend import RunRecord, render

_CLAIM = "datasheet::test_claim[claim="
_STATES = {
    "erased": "an erased drive",
    "filled": "a full drive",
    "steady": "a full drive in its steady state",
}
_RESULTS = {True: "pass", False: "fail", None: "inconclusive"}
_RANKS = {"mean": "the mean {}", "max": "the slowest {}"}


def _load(record: RunRecord, name: str) -> str:
    claim = next((each for each in record.setting("datasheet.claim") or () if each["name"] == name), None)
    if not claim:
        return ""
    kind = {0: "reads", 1: "writes"}.get(
        claim["writes"], f"I/O with {show(claim['writes'], 'fraction')} writes"
    )
    duration = show(claim["duration"] or record.setting("datasheet.duration"), "s")
    return (
        f", under {claim['pattern']} {kind} of {claim['block_size'] / 1024:g} KiB at queue depth "
        f"{claim['queue_depth'] * claim['jobs']}, for {duration} on {_STATES[claim['state']]}"
    )


def _promise(check: str, limit: str) -> str:
    if not (latency := re.fullmatch(r"datasheet\.max_(\w+)_latency\[(.+)\]", check)):
        return f"at least {limit}"
    if latency[2] in _RANKS:
        return f"{_RANKS[latency[2]].format(latency[1])} takes at most {limit}"
    return f"{latency[2]} % of {latency[1]}s take at most {limit}"


def claims_table(record: RunRecord) -> str:
    claims: dict[tuple[str, str], list[tuple[str, tuple[str, ...], str]]] = {}
    for test in (test for test in record.tests if test.id.startswith(_CLAIM)):
        name = test.id.removeprefix(_CLAIM).removesuffix("]")
        load = _load(record, name)
        if not (checks := [check for check in test.checks if check.name.startswith("datasheet.")]):
            claims.setdefault((name, f"not measured{load}"), []).append((test.drive, ("",) * 3, test.outcome))
        for check in checks:
            sign, margin = 1 if check.op == ">=" else -1, ""
            if check.value is not None and check.limit:
                margin = f"{sign * (check.value / check.limit - 1) * 100:+.1f} %"
            amounts = (show(check.limit, check.unit), show(check.value, check.unit), margin)
            result = "waived" if check.waiver else _RESULTS[check.passed]
            words = _promise(check.name, amounts[0]) + load
            claims.setdefault((name, words), []).append((test.drive, amounts, result))
    page = Path(__file__).with_suffix(".html")
    return render(page, claims=claims, is_lot=len(record.drives) > 1) if claims else ""
