"""Times that grow with the drive's capacity. Each such key has a second one that ends in `_per_tb`."""

from ssdgate.policy.model import Policy
from ssdgate.units import MAX_WORKLOAD_S

PER_TB = "_per_tb"
GROWING = {
    "deadlines": ("erase", "overwrite", "erase_progress", "trim"),
    "erase": ("max_time", "max_overwrite_time"),
    "stalls": ("max_whole_trim_time",),
}


def for_capacity(policy: Policy, capacity_bytes: int) -> Policy:
    """Each time is the longer of its own value and of its value for each TB."""
    tables = {}
    for name, keys in GROWING.items():
        table, grown = getattr(policy, name), {}
        for key in keys:
            least, per_tb = getattr(table, key), getattr(table, key + PER_TB)
            if least is not None and per_tb is not None:
                grown[key] = max(least, min(per_tb * capacity_bytes / 1e12, MAX_WORKLOAD_S))
        tables[name] = table.model_copy(update=grown)
    return policy.model_copy(update=tables)
