"""Is this build worse than the baseline, and where?"""

from collections.abc import Sequence

from ssdgate.policy.model import Tolerances
from ssdgate.record.model import RunComparison, RunRecord
from ssdgate.record.stored import StoredRun


def require_comparable(baselines: Sequence[StoredRun], candidate: RunRecord) -> None:
    """Raises Refused with the difference. It also takes the record of a run that has yet to start."""
    raise NotImplementedError


def compare(baselines: Sequence[StoredRun], candidate: StoredRun, tolerances: Tolerances) -> RunComparison:
    raise NotImplementedError
