"""Times that grow with the drive's capacity. Each such key has a second one that ends in `_per_tb`."""

from ssdgate.policy.keys import Keys
from ssdgate.policy.model import Policy, tables_of
from ssdgate.units import MAX_WORKLOAD_S

PER_TB = "_per_tb"


def growing(table: type[Keys]) -> list[str]:
    return [key for key in table.model_fields if key + PER_TB in table.model_fields]


def for_capacity(policy: Policy, capacity_bytes: int) -> Policy:
    """Each time is the longer of its own value and of its value for each TB."""
    tables = {}
    for name, table in tables_of(policy).items():
        grown = {}
        for key in growing(type(table)):
            least, per_tb = getattr(table, key), getattr(table, key + PER_TB)
            if least is not None and per_tb is not None:
                grown[key] = max(least, min(per_tb * capacity_bytes / 1e12, MAX_WORKLOAD_S))
        tables[name] = table.model_copy(update=grown)
    return policy.model_copy(update=tables)
