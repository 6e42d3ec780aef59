"""How much of its fresh speed a drive has again."""

import math

from ssdgate import Reading, Trace, show
from ssdgate.extend import rates_by_lba

_MOST_PARTS, _SMALLER_CACHE = 20, 0.1
_LEAST_SECONDS_A_PART = 3


def restored_share(fresh: Trace, later: Trace, floor: float | None = None) -> Reading | None:
    """The later pass's rate over the fresh one's, where that is lowest.

    A host that set the fresh pace has lowered the mark, so a share that reaches `floor` proves nothing.
    """
    parts = max(1, min(_MOST_PARTS, int(fresh.duration_s / _LEAST_SECONDS_A_PART)))
    rates = zip(rates_by_lba(fresh, parts), rates_by_lba(later, parts), strict=True)
    pairs = [(old, new) for old, new in rates if old and new]
    if len(pairs) < parts:
        return None
    # An SLC cache may come back a little smaller, so a part need only match the slowest of the next few.
    ahead = 1 + math.ceil(parts * _SMALLER_CACHE)
    pairs = [(min(old for old, _ in pairs[at : at + ahead]), new) for at, (_, new) in enumerate(pairs)]
    worst = min(range(parts), key=lambda part: pairs[part][1] / pairs[part][0])
    old, new = pairs[worst]
    detail = f"From {worst / parts:.0%} of the drive it wrote {show(new, 'B/s')}; fresh, {show(old, 'B/s')}."
    doubt = "" if floor is not None and new / old < floor else fresh.pace_doubt
    brief = "The pass took under a second, which is too short to time. Use a larger drive."
    failure_doubt = brief if later.duration_s < 1 else later.pace_doubt
    return Reading(new / old, "fraction", detail, doubt=doubt, failure_doubt=failure_doubt)
