"""The declared keys behind the policy of a stored run."""

from collections.abc import Iterable

from ssdgate import suite
from ssdgate.policy.load import load
from ssdgate.policy.model import Entry, entries


def keys_of_suites(test_ids: Iterable[str], policy: str | None = None) -> dict[str, dict[str, Entry]]:
    """For each installed suite among these tests: its own keys, and those that shape it."""
    suites = {each.name: each for each in map(suite.of_test, test_ids) if each}
    known = entries(load(policy, suites=suites)) if suites else {}
    return {
        name: {key: it for key, it in known.items() if key.startswith(f"{name}.") or key in each.shaped_by}
        for name, each in sorted(suites.items(), key=lambda pair: (pair[1].position, pair[0]))
    }
