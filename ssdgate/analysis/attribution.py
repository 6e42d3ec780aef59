"""Whose fault a gap is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ssdgate.analysis.trace import MIN_STALL_S, Cause, Direction, Stall

Span = tuple[float, float]
# The kernel logs a reset a little before or after the I/O stops.
_LOG_SLACK_S = 0.25


@dataclass(frozen=True)
class Gap:
    """A span without completions, in parts that are `busy`, `queued`, `idle` or `blind`."""

    parts: Sequence[tuple[str, float, float]]
    direction: Direction
    in_flight: int


@dataclass(frozen=True)
class _Piece:
    cause: Cause
    start: float
    end: float

    @property
    def length(self) -> float:
        return self.end - self.start


def _idle_pieces(start: float, end: float, commands: Sequence[Span]) -> list[_Piece]:
    """The kernel does not count passthrough commands, so they are laid over its idle time."""
    pieces = []
    for sent, answered in commands:
        if answered > start and sent < end:
            covered = _Piece("drive", max(sent, start), min(answered, end))
            pieces += [_Piece("host", start, covered.start), covered]
            start = covered.end
    return [piece for piece in [*pieces, _Piece("host", start, end)] if piece.length > 0]


def _is_sliver(piece: _Piece, left: _Piece, right: _Piece) -> bool:
    if left.cause != right.cause or left.cause == "unknown":
        return False
    if piece.cause == "drive":
        return piece.length < MIN_STALL_S
    # The turn between two commands, or a missed sample, does not cut a long stall in two.
    small = piece.length < (left.length + right.length) / 10
    return small and (piece.cause == "unknown" or piece.length < MIN_STALL_S)


def _joined(pieces: Sequence[_Piece], into: Cause) -> list[_Piece]:
    joined: list[_Piece] = []
    for piece in pieces:
        if len(joined) > 1 and piece.cause == into and _is_sliver(joined[-1], joined[-2], piece):
            joined.pop()
        if joined and joined[-1].cause == piece.cause:
            joined[-1] = replace(joined[-1], end=piece.end)
        else:
            joined.append(piece)
    return joined


def _unless_queued(piece: _Piece, gap: Gap) -> _Piece:
    """A request short of the driver may wait for fio, which was preempted, or for the drive."""
    queued = ((max(start, piece.start), min(end, piece.end)) for s, start, end in gap.parts if s == "queued")
    queued_s = sum(end - start for start, end in queued if end > start)
    return replace(piece, cause="unknown") if queued_s >= min(MIN_STALL_S, piece.length / 2) else piece


def attribute(
    gap: Gap, commands: Sequence[Span], recoveries: Sequence[float], planned_idle_s: float = 0.0
) -> list[Stall]:
    """The stalls in a gap, given our own commands in order and the times of the kernel's resets."""
    first, last = gap.parts[0][1], gap.parts[-1][2]
    recovering = any(first - _LOG_SLACK_S <= time <= last + _LOG_SLACK_S for time in recoveries)
    pieces: list[_Piece] = []
    for state, start, end in gap.parts:
        if state == "blind":
            pieces.append(_Piece("unknown", start, end))
        elif state == "busy" or recovering:
            pieces.append(_Piece("drive", start, end))
        else:
            pieces += _idle_pieces(start, end, commands)
    stalls = []
    for joined in _joined(_joined(pieces, "drive"), "host"):
        piece = _unless_queued(joined, gap) if joined.cause == "host" else joined
        if piece.length >= MIN_STALL_S + (planned_idle_s if piece.cause == "host" else 0):
            in_flight = gap.in_flight if piece.cause == "drive" else None
            stalls.append(Stall(piece.start, piece.length, gap.direction, piece.cause, in_flight))
    return stalls


def with_one_way(stalls: Sequence[Stall], one_way: Sequence[Stall]) -> list[Stall]:
    """Adds the stalls of one direction, listing a span that both kinds saw only once."""
    merged = list(stalls)
    for stall in one_way:
        inside = [
            s for s in stalls if s.cause == "drive" and s.start_s < stall.end_s and s.end_s > stall.start_s
        ]
        if all(stall.length_s > other.length_s + MIN_STALL_S for other in inside):
            merged = [s for s in merged if s not in inside] + [stall]
    return sorted(merged, key=lambda stall: stall.start_s)
