"""Commands in flight together, with a log that keeps the latest of them and totals for the rest."""

import json
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from ssdgate.access.channel import Channel, failure, require_whole
from ssdgate.access.guard import effect_of
from ssdgate.errors import DriveLost, SsdgateError
from ssdgate.protocol.commands import Command, Effect, Reply
from ssdgate.units import show

MAX_DEPTH = 32
QUEUE_LOG = "queue.jsonl"
_LATEST = 10_000
_WITH_REPLAY_LINES = 200
_GRACE_S = 5.0

Answered = Callable[[Reply | None], None]
"""Takes None where the command failed, or its outcome is unknown."""


@dataclass(slots=True)
class _Entry:
    command: Command
    timeout_s: float
    answered: Answered
    alone: bool
    sent_s: float = 0.0


@dataclass(slots=True)
class _Totals:
    commands: int = 0
    seconds: float = 0.0
    longest_s: float = 0.0


class Queue:
    """Whoever uses it reports what its commands do to the drive's fill state."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._evidence = channel, channel.evidence
        self.depth = 1
        self.commands = self.deepest = 0
        self.holding = False
        """Keeps what is submitted, without waiting for room."""
        self._must_drain = False
        self._unsent: list[tuple[int, Command, float]] = []
        self._in_flight: dict[int, _Entry] = {}
        self._latest: deque[tuple[float, float, str, str]] = deque(maxlen=_LATEST)
        self._totals: dict[str, _Totals] = {}

    def __len__(self) -> int:
        return len(self._in_flight)

    def submit(self, command: Command, timeout_s: float, answered: Answered, *, alone: bool = False) -> None:
        """SATA runs a command that is `alone` only when its queue is empty, so no more is sent meanwhile."""
        channel = self._channel
        self.commands += 1
        try:
            if self.depth == 1 and self.commands <= _WITH_REPLAY_LINES:
                with channel.fill_state.explaining():
                    reply = channel.send(command, timeout_s)
                self._log(command, reply)
                return answered(reply)
            channel.guard.require_for(command)
        except BaseException:
            answered(None)
            raise
        channel.changes += effect_of(command) != Effect.HARMLESS
        self._evidence.commands += 1
        tag = next(channel.tags)
        self._in_flight[tag] = _Entry(command, timeout_s, answered, alone)
        self._unsent.append((tag, channel.with_metadata(command), timeout_s))
        self._must_drain |= alone
        return self.make_room()

    def make_room(self) -> None:
        if not self.holding:
            self.wait(0 if self._must_drain else self.depth - 1)

    def release(self) -> None:
        """Hands all over without waiting. The backend still keeps no more than 32 in flight."""
        self.holding = False
        if self._unsent:
            self._raise_first(self._exchange(wait=False))

    def wait(self, most: int = 0, *, interrupted: bool = False) -> None:
        """Until no more than `most` are in flight. Commands that a reset has `interrupted` may fail."""
        errors: list[SsdgateError] = []
        for entry in self._in_flight.values() if interrupted else ():
            entry.sent_s = self._channel.backend.now()
        while len(self._in_flight) > (0 if errors else most):
            errors += self._exchange(wait=True)
        self._must_drain &= bool(self._in_flight)
        if not interrupted:
            self._raise_first(errors)

    def _raise_first(self, errors: list[SsdgateError]) -> None:
        if errors:
            self.wait(interrupted=True)
            raise errors[0]

    def end(self) -> None:
        """After an error too: what is left in flight would land in the next test."""
        try:
            if not self._channel.lost:
                self.wait(interrupted=True)
        finally:
            self.abandon()

    def abandon(self) -> None:
        """No answer will come: the drive is lost, or has been off."""
        entries, self._in_flight, self._unsent = self._in_flight, {}, []
        self.holding = self._must_drain = False
        for entry in entries.values():
            self._log(entry.command, Reply(False, "no answer", start_s=entry.sent_s))
            entry.answered(None)

    def _exchange(self, *, wait: bool) -> list[SsdgateError]:
        channel, errors = self._channel, list[SsdgateError]()
        now_s = channel.backend.now()
        # Those that must go together may wait for room.
        fits = not wait or len(self._in_flight) <= self.depth or len(self._unsent) == len(self._in_flight)
        unsent, self._unsent = (self._unsent, []) if fits else ([], self._unsent)
        for tag, _, _ in unsent:
            self._in_flight[tag].sent_s = now_s
        self.deepest = max(self.deepest, min(len(self._in_flight) - len(self._unsent), MAX_DEPTH))
        oldest = next(iter(self._in_flight.values()))
        try:
            with channel.watching():
                if (left_s := oldest.sent_s + oldest.timeout_s + _GRACE_S - now_s) <= 0:
                    limit = show(oldest.timeout_s, "s")
                    raise DriveLost(f"the drive hung: no answer to {oldest.command.name!r} within {limit}")
                for tag, reply in channel.exchange(unsent, left_s if wait else 0):
                    if entry := self._in_flight.pop(tag, None):
                        errors += self._answer(entry, reply)
        except BaseException:
            self.abandon()
            raise
        return errors

    def _answer(self, entry: _Entry, reply: Reply) -> list[SsdgateError]:
        self._log(entry.command, reply)
        try:
            if not reply.ok:
                raise failure(entry.command, reply)
            require_whole(entry.command, reply)
        except SsdgateError as error:
            self._evidence.log_command(entry.command, reply, entry.timeout_s)
            entry.answered(None)
            return [error]
        entry.answered(reply)
        return []

    def _log(self, command: Command, reply: Reply) -> None:
        self._latest.append((reply.start_s, reply.duration_s, command.name, reply.words))
        kind = "write zeroes" if " zeroes " in command.name else command.name.partition(" ")[0]
        totals = self._totals.get(kind) or self._totals.setdefault(kind, _Totals())
        totals.commands += 1
        totals.seconds += reply.duration_s
        totals.longest_s = max(totals.longest_s, reply.duration_s)

    def keep_log(self) -> None:
        """Unless the test's own log of commands has them all."""
        if self.commands <= _WITH_REPLAY_LINES and not self.deepest:
            return
        evidence = self._evidence
        totals = {
            kind: {"commands": it.commands, "mean_s": it.seconds / it.commands, "longest_s": it.longest_s}
            for kind, it in self._totals.items()
        }
        lines: list[dict[str, object]] = [
            {"totals": totals, "most_in_flight": max(1, self.deepest), "listed": len(self._latest)}
        ]
        lines += (
            {**evidence.times(start_s), "duration_s": round(took_s, 6), "command": command, "status": words}
            for start_s, took_s, command, words in self._latest
        )
        evidence.keep(QUEUE_LOG, "".join(f"{json.dumps(line)}\n" for line in lines).encode())
