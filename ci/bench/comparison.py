"""False alarms between equal firmwares, and catches of a 10 % loss, over pairs of simulated samples."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ssdgate.access.guard import Permissions
from ssdgate.comparison.compare import compare
from ssdgate.plugins.in_process import run_tests  # type: ignore[import-not-found]
from ssdgate.policy.load import load
from ssdgate.policy.model import Policy, resolved
from ssdgate.record.model import RunRecord
from ssdgate.record.stored import StoredRun
from ssdgate.run.open_drive import OpenDrive

PAIRS = 100
_TEST = "consistency::test_sustained_random_write[spare=0%]"


def run(folder: Path, profile: str, seed: int, policy: Policy) -> StoredRun:
    """The suite's own test, without the cost of a process."""
    name = f"sim:{profile},seed={seed}"
    with closing(OpenDrive(name, Permissions(), policy, seed, folder)) as opened:
        drive = opened.describe()
        record = RunRecord(
            finished=True,
            seed=seed,
            started="",
            version="",
            policy=resolved(policy),
            bench=opened.bench,
            drives=[drive],
            tests=run_tests(opened, [_TEST]),
        )
    return StoredRun(folder, record)


def measure(small: bool) -> Iterator[str]:
    pairs, policy = 1 if small else PAIRS, load()
    flagged = {"steady": 0, "steady-slower": 0}
    shifts: dict[str, list[float]] = {profile: [] for profile in flagged}
    with tempfile.TemporaryDirectory() as temporary:
        baseline = run(Path(temporary, "first"), "steady", 1, policy)
        for pair in range(1, pairs + 1):
            candidates = {it: run(Path(temporary, f"{it}-{pair}"), it, pair + 1, policy) for it in flagged}
            for profile, candidate in candidates.items():
                found = compare([baseline], candidate, policy.compare)
                if found.verdict == "inconclusive":
                    raise RuntimeError(f"pair {pair}, {profile}: {found.reason}")
                (mean,) = (change for change in found.changes if change.metric == "mean_iops")
                # Any regression is a false alarm; only the right one is a catch.
                hit = found.verdict == "fail" if profile == "steady" else mean.outcome == "regressed"
                flagged[profile] += hit
                shifts[profile].append(mean.change or 0)
            baseline = candidates["steady"]  # saves a third of the runs
    for profile, label in (("steady", "false alarms"), ("steady-slower", "catches of a 10 % loss")):
        moved = f"mean IOPS moved by {min(shifts[profile]):+.1%} to {max(shifts[profile]):+.1%}"
        yield f"{label}: {flagged[profile]} of {pairs}; {moved}"
