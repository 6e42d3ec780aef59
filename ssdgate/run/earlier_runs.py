"""What a run takes over from its baseline: how the loads were made, and how fast the drive is."""

from collections.abc import Collection, Sequence

from ssdgate.errors import Refused
from ssdgate.policy.cost import Rates
from ssdgate.policy.model import Policy
from ssdgate.policy.tables import HostKeys
from ssdgate.record.loads import loads_made
from ssdgate.record.model import RunRecord


def with_loads_of(records: Sequence[RunRecord], policy: Policy, chosen: Collection[str]) -> Policy:
    """Those of the first record. `chosen` names the keys that the user has set."""
    made = loads_made(records[0]) if records else {}
    taken = {name: value for name, value in made.items() if f"host.{name}" not in chosen}
    try:
        HostKeys.model_validate(taken)
    except ValueError:
        raise Refused("the baseline does not say how its loads were made. Copy its folder again.") from None
    return policy.model_copy(update={"host": policy.host.model_copy(update=taken)})


def rates_of(records: Sequence[RunRecord], policy: Policy) -> Rates:
    """For the estimate of a dry run: from the baseline, or else from the claims of the data sheet."""
    workloads = (each for record in records[:1] for test in record.tests for each in test.workloads)
    writes = [each for each in workloads if each.load.get("read_share") == 0 and each.duration_s]

    def mean_rate(random: bool) -> float | None:
        own = [
            each for each in writes if each.load.get("random") is random and each.load.get("queue_depth") != 1
        ]
        return sum(each.written_bytes for each in own) / sum(each.duration_s for each in own) if own else None

    if any(measured := (mean_rate(False), mean_rate(True))):
        return Rates(*measured, "the baseline")
    claims = [each for each in policy.datasheet.claim if each.writes == 1]
    claimed = [
        max((each.bytes_per_s for each in claims if fits(each)), default=0) or None
        for fits in (
            lambda claim: claim.pattern == "sequential",
            lambda claim: (claim.pattern, claim.state, claim.block_size) == ("random", "steady", 4096),
        )
    ]
    return Rates(claimed[0], claimed[1], "the data sheet" if any(claimed) else "")
