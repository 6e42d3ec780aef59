"""Bringing a drive to the state that a test starts from."""

from ssdgate.access.fill_state import FillState
from ssdgate.analysis.steady import is_steady
from ssdgate.drive.drive import Drive
from ssdgate.policy.model import Policy
from ssdgate.workload.kinds import RandomWrite

STATES = ("any", "erased", "filled", "written", "steady", "aged")
ROUND_SHARE, LATER_ROUND_SHARE = 0.1, 0.01
"""Of the capacity. A drive that has been steady has no cliff ahead, so short rounds show its level."""
_MIN_ROUND_S = 2
_MAX_ROUNDS = 25
# From which states each can be reached without an erase.
_STARTS = {
    "erased": ("erased",),
    "filled": ("erased", "part-filled", "filled"),
    "written": ("erased", "part-filled", "filled", "written"),
    "steady": ("erased", "part-filled", "filled", "used"),
}


def least_drive_writes(policy: Policy) -> float:
    """Before one drive write, a flat line may still be the one before the cliff."""
    return max(1, policy.consistency.min_drive_writes)


def _write_until_steady(drive: Drive, least_bytes: float, round_share: float) -> None:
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
            while job.done_bytes - done < round_share * drive.capacity or job.elapsed - began < _MIN_ROUND_S:
                job.wait(1)
            rates.append((job.done_bytes - done) / (job.elapsed - began))
            rounds_past_least += job.done_bytes >= least_bytes


def _refill_holes(drive: Drive, fill_state: FillState) -> None:
    holes, credit = fill_state.holes, fill_state.random_bytes
    for hole in holes:
        drive.fill(hole)
    fill_state.forget()
    fill_state.state, fill_state.random_bytes = "used", credit


def prepare(drive: Drive, fill_state: FillState, state: str, policy: Policy) -> None:
    if state == "any":
        return None
    if state == "aged":
        return _age(drive, fill_state, policy)
    # A fill without checksums could not be read back.
    if fill_state.state not in _STARTS[state] or (
        fill_state.state == "part-filled" and not fill_state.has_headers
    ):
        drive.erase()
    elif fill_state.state != "erased" or state == "erased":
        drive.note(f"Preparation began from the state that the test before left: {fill_state.state}.")
    if state != "erased" and fill_state.state in ("erased", "part-filled"):
        drive.fill(drive.region(fill_state.filled_bytes))
        fill_state.forget()
        fill_state.state = "filled"
    if state == "steady" and not fill_state.steady:
        if fill_state.holes:
            _refill_holes(drive, fill_state)
        least_bytes = least_drive_writes(policy) * drive.capacity - fill_state.random_bytes
        is_near = fill_state.was_steady and fill_state.random_bytes
        _write_until_steady(drive, least_bytes, LATER_ROUND_SHARE if is_near else ROUND_SHARE)
        fill_state.steady = True
    fill_state.was_steady |= fill_state.steady
    return None


def _age(drive: Drive, fill_state: FillState, policy: Policy) -> None:
    """It has been steady, and every block has a header. Rest and small writes do not undo that."""
    if fill_state.state == "used" and (fill_state.holes or fill_state.stamps):
        fill_state.holes, fill_state.stamps = [*fill_state.holes, *fill_state.stamps], []
        _refill_holes(drive, fill_state)
    if not fill_state.has_headers:
        fill_state.forget()
    if fill_state.state != "used" or not fill_state.was_steady:
        prepare(drive, fill_state, "steady", policy)
