"""Bringing a drive to the state that a test starts from."""

from ssdgate.analysis.steady import is_steady
from ssdgate.drive.drive import Drive
from ssdgate.drive.history import History
from ssdgate.policy.model import Policy
from ssdgate.workload.kinds import RandomWrite

STATES = ("any", "erased", "filled", "steady")
"""In the order in which tests run."""
ROUND_SHARE = 0.1
_MIN_ROUND_S = 2
_MAX_ROUNDS = 25


def least_drive_writes(policy: Policy) -> float:
    """Before one drive write, a flat line may still be the one before the cliff."""
    return max(1, policy.consistency.min_drive_writes)


def _write_until_steady(drive: Drive, least_bytes: float) -> None:
    """Rounds are a share of the capacity, so that they scale with the drive."""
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
            while job.done_bytes - done < ROUND_SHARE * drive.capacity or job.elapsed - began < _MIN_ROUND_S:
                job.wait(1)
            rates.append((job.done_bytes - done) / (job.elapsed - began))
            rounds_past_least += job.done_bytes >= least_bytes


def _refill_holes(drive: Drive, history: History) -> None:
    holes, credit = history.holes, history.random_bytes
    for hole in holes:
        drive.fill(hole)
    history.forget()
    history.state, history.random_bytes = "used", credit


def prepare(drive: Drive, history: History, state: str, policy: Policy) -> None:
    if state == "any":
        return
    will_do = ["erased"] + ["part-filled", "filled"] * (state != "erased") + ["used"] * (state == "steady")
    if history.state not in will_do:
        drive.erase()
    elif history.state != "erased" or state == "erased":
        drive.note(f"Preparation began from the state that the test before left: {history.state}.")
    if state != "erased" and history.state in ("erased", "part-filled"):
        drive.fill(drive.region(history.filled_bytes))
        history.forget()
        history.state = "filled"
    if state == "steady" and not history.steady:
        if history.holes:
            _refill_holes(drive, history)
        _write_until_steady(drive, least_drive_writes(policy) * drive.capacity - history.random_bytes)
        history.steady = True
