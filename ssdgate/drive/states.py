"""Bringing a drive to the state that a test starts from."""

from ssdgate.analysis.steady import is_steady
from ssdgate.drive.drive import Drive
from ssdgate.policy.model import Policy
from ssdgate.workload.kinds import RandomWrite

STATES = ("any", "erased", "filled", "steady")
_ROUND_SHARE = 0.1
_MIN_ROUND_S = 2
_MAX_ROUNDS = 25


def _write_until_steady(drive: Drive, policy: Policy) -> None:
    """Rounds are a share of the capacity, so that they scale with the drive."""
    # Before one drive write, a flat line may still be the one before the cliff.
    least_bytes = max(1, policy.consistency.min_drive_writes) * drive.capacity
    rates: list[float] = []
    rounds_past_least = 0
    with drive.running(RandomWrite(name="write until steady"), judged=False) as job:
        while not (rounds_past_least and is_steady(rates)):
            if rounds_past_least == _MAX_ROUNDS:
                drive.note(
                    f"The drive was still not steady after {job.done_bytes / drive.capacity:.1f} fills."
                )
                break
            began, done = job.elapsed, job.done_bytes
            while job.done_bytes - done < _ROUND_SHARE * drive.capacity or job.elapsed - began < _MIN_ROUND_S:
                job.wait(1)
            rates.append((job.done_bytes - done) / (job.elapsed - began))
            rounds_past_least += job.done_bytes >= least_bytes


def prepare(drive: Drive, state: str, policy: Policy) -> None:
    if state != "any":
        drive.erase()
    if state in ("filled", "steady"):
        drive.fill()
    if state == "steady":
        _write_until_steady(drive, policy)
