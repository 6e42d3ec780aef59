"""For each block, the values that a sound drive may return.

Each block has a short history of changes. One change hides another only if it was sent after the other was
acknowledged, so commands that are in flight together may take effect in any order.
"""

import math
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, get_args

from ssdgate.analysis import stamp
from ssdgate.analysis.extents import Extents
from ssdgate.analysis.mismatch import Mismatch
from ssdgate.analysis.stamp import Label
from ssdgate.errors import Refused
from ssdgate.units import show

Kind = Literal["write", "zeroes", "trim", "read", "flush", "unknown"]
_Content = range | bytes | None
"""A stamp with one of these generations; exactly this block; or anything but another block's data."""

_FILL = {"zeroes": b"\x00", "ones": b"\xff"}
_LONG_HISTORY = 32


@dataclass(slots=True, eq=False)
class _Uptime:
    """From one reset or power cut to the next."""

    flushed: float = 0
    ended_by: str = ""
    ended_s: float = 0
    keeps_writes: bool = False


@dataclass(slots=True, eq=False)
class Pending:
    """A command that the model was told of. Its fields are private: pass it back as it is."""

    kind: Kind
    lba: int
    blocks: int
    content: _Content
    uptime: _Uptime
    sent: int
    done: float = math.inf
    done_s: float = 0
    fua: bool = False
    optional: bool = False
    """It may have had no effect."""
    seen: bool = False
    """Not a command, but what a read has found."""


_History = tuple[Pending, ...]


def _is_flushed(change: Pending) -> bool:
    return change.fua or change.done < change.uptime.flushed


def _lasts(change: Pending) -> bool:
    """Whether it must outlive a reset or a power cut."""
    return _is_flushed(change) or (change.uptime.keeps_writes and change.kind != "trim")


def _binds(change: Pending) -> bool:
    return not change.uptime.ended_by or _lasts(change)


def _unhidden(history: _History, at: float, counts: Callable[[Pending], bool] = _binds) -> list[Pending]:
    hiding = (each.sent for each in history if each.done < at and not each.optional and counts(each))
    barrier = max(hiding, default=0)
    return [each for each in history if each.done >= barrier]


class DataModel:
    """What each block may hold, given the commands that were sent. It sends nothing itself.

    `after_trim` and `trim_unit` are those of `drive.identity`, and `trim_claim` is `integrity.trim_claim`.
    Its memory follows the ranges that were touched, not the capacity.
    """

    def __init__(
        self,
        block_size: int,
        *,
        after_trim: str = "unspecified",
        trim_unit: int = 1,
        trim_claim: str = "whole-units",
        run: int | None = None,
    ) -> None:
        # Not from the seed: a repeated run must not take the last one's blocks for its own.
        self.run = secrets.randbits(64) if run is None else run
        """The number that every stamp of this model carries."""
        self.rolled_back = 0
        """How many blocks were found to have lost an acknowledged write, as a reset or a cut allows."""
        self._size, self._after_trim = block_size, after_trim
        self._advisory, self._unit = trim_claim == "advisory", 1 if trim_claim == "every-block" else trim_unit
        self._tick = self._generation = 0
        self._uptime = _Uptime()
        self._untouched = (Pending("unknown", 0, 0, None, self._uptime, 0, 0, fua=True),)
        self._histories: Extents[_History] = Extents(self._untouched)
        self._written, self._unread = Extents(False), Extents(False)
        self._reads: dict[Pending, None] = {}
        self._parts: dict[Pending, Pending] = {}

    def send(
        self, kind: Kind, lba: int = 0, blocks: int = 0, *, fua: bool = False, generation: int | None = None
    ) -> Pending:
        """Call it before the command is sent. `kind` is write, zeroes, trim, read or flush."""
        if kind not in get_args(Kind):
            raise Refused(f"the model knows no {kind!r}. Give write, zeroes, trim, read or flush.")
        self._tick += 1
        pending = Pending(kind, lba, blocks, None, self._uptime, self._tick, fua=fua)
        if kind == "read":
            self._reads[pending] = None
        elif kind == "trim":
            self._trim(pending)
        elif kind != "flush":
            if kind == "write":
                self._generation = generation or self._generation + 1
                pending.content = range(self._generation, self._generation + 1)
            elif kind == "zeroes":
                pending.content = bytes(self._size)
            if kind != "zeroes":
                self._written.put([(lba, kind == "write")], lba + blocks)
            self._unread.put([(lba, kind != "unknown")], lba + blocks)
            self._add(pending, lba, lba + blocks)
        return pending

    def _trim(self, trim: Pending) -> None:
        """A drive may ignore the parts that are no whole unit."""
        if fill := _FILL.get(self._after_trim):
            trim.content = fill * self._size
        first, end = trim.lba, trim.lba + trim.blocks
        low = end if self._advisory else min(end, first + -first % self._unit)
        high = max(low, end - end % self._unit)
        self._add(trim, low, high)
        if (low, high) != (first, end):
            self._parts[trim] = hint = replace(trim, optional=True)
            self._add(hint, first, low)
            self._add(hint, high, end)

    def data(self, write: Pending) -> bytes:
        """The stamped blocks that this write must carry."""
        return self._bytes(write.content, write.lba, write.blocks)

    def acknowledge(self, pending: Pending, time_s: float = 0, data: bytes = b"") -> list[Mismatch]:
        """The drive has answered with success. For a read, pass its data: the wrong blocks are returned."""
        if pending.kind == "read" and len(data) != pending.blocks * self._size:
            raise Refused(
                f"a read of {pending.blocks} blocks was given {len(data)} bytes. Pass them as data=."
            )
        self._end(pending, time_s)
        if pending.kind == "flush" and not pending.uptime.ended_by:
            pending.uptime.flushed = max(pending.uptime.flushed, pending.sent)
        return self._check(pending, data) if pending.kind == "read" else []

    def fail(self, pending: Pending, time_s: float = 0) -> None:
        """The command failed, or got no answer. It may have had an effect all the same."""
        pending.optional = True
        self._end(pending, time_s)

    def _end(self, pending: Pending, time_s: float) -> None:
        self._tick += 1
        self._reads.pop(pending, None)
        for each in (pending, self._parts.pop(pending, pending)):
            each.done, each.done_s = self._tick, time_s

    def restart(self, time_s: float = 0, *, power_cut: bool, keeps_writes: bool) -> None:
        """A reset or a power cut. What is not flushed may be lost, unless the drive `keeps_writes`."""
        uptime, self._uptime = self._uptime, _Uptime()
        uptime.ended_by = "power cut" if power_cut else "reset"
        uptime.ended_s, uptime.keeps_writes = time_s, keeps_writes

    def forget(self, lba: int, blocks: int) -> None:
        """Something else has changed these blocks, so they may hold anything."""
        self.acknowledge(self.send("unknown", lba, blocks, fua=True))

    def compare(self, lba: int, data: bytes) -> list[Mismatch]:
        """The wrong blocks in data that was read just now. Unlike a read, this narrows nothing."""
        read = self.send("read", lba, len(data) // self._size)
        self._end(read, 0)
        return self._check(read, data, may_narrow=False)

    def may_hold(self, lba: int) -> set[int | bytes | None]:
        """Generations of stamps, exact blocks, and None for any data that is not another block's."""
        ((_, _, history),) = self._histories.within(lba, lba + 1)
        contents = (change.content for change in _unhidden(history, math.inf))
        return {
            each for content in contents for each in (content if isinstance(content, range) else [content])
        }

    def is_verified(self, lba: int, blocks: int) -> bool:
        """Whether nothing is in flight to these blocks, and a read has followed each write."""
        if any(unread for _, _, unread in self._unread.within(lba, lba + blocks)):
            return False
        runs = self._histories.within(lba, lba + blocks)
        return not any(change.done == math.inf for _, _, history in runs for change in history)

    def unread(self) -> list[range]:
        """The LBAs whose latest write no read has followed."""
        return [range(first, end) for first, end, unread in self._unread.within() if unread]

    def written(self) -> list[range]:
        """The LBAs that were ever stamped, and not forgotten since."""
        return [range(first, end) for first, end, stamped in self._written.within() if stamped]

    def touched(self) -> Iterator[tuple[range, str]]:
        """The LBAs that were changed, each range with the kind of its latest change."""
        for first, end, history in self._histories.within():
            if history != self._untouched:
                yield range(first, end), history[-1].kind

    def _add(self, change: Pending, first: int, end: int) -> None:
        if first < end:
            runs = self._histories.within(first, end)
            self._histories.put(((lba, self._with(history, change)) for lba, _, history in runs), end)

    def _with(self, history: _History, change: Pending) -> _History:
        """Without what neither a read in flight nor a restart can bring back."""
        horizon = next(iter(self._reads)).sent if self._reads else math.inf
        kept = _unhidden((*history, change), horizon, _lasts)
        if len(kept) > _LONG_HISTORY:
            kept = _shortened(kept, _unhidden(tuple(kept), horizon))
        return tuple(kept)

    def _bytes(self, content: _Content, lba: int, blocks: int) -> bytes:
        if isinstance(content, range):
            return stamp.blocks(Label(self.run, lba, content[-1]), blocks, self._size)
        return (content or b"") * blocks

    def _check(self, read: Pending, data: bytes, *, may_narrow: bool = True) -> list[Mismatch]:
        may_narrow &= read.uptime is self._uptime
        wrong: list[Mismatch] = []
        narrowed: list[tuple[int, _History]] = []
        unread: list[tuple[int, bool]] = []
        seen: dict[tuple[Pending, _Content, bool], Pending] = {}
        for first, end, history in self._histories.within(read.lba, read.lba + read.blocks):
            part = data[(first - read.lba) * self._size : (end - read.lba) * self._size]
            allowed = _unhidden(history, read.sent)
            # While a change is in flight, the next read may find something else.
            narrows = may_narrow and all(each.done < read.sent for each in allowed)
            unread.append((first, not narrows))
            for lba, blocks, source, content in self._sources(allowed, first, part):
                if source is None:
                    assert isinstance(content, bytes)
                    wrong += (self._mismatch(at, content, history, read) for at in range(lba, lba + blocks))
                if not narrows or (source and self._stays_open(source, allowed)):
                    narrowed.append((lba, history))
                    continue
                if source and len(allowed) > 1 and source not in _unhidden(history, math.inf, lambda _: True):
                    self.rolled_back += blocks
                # What a cut has left is in the flash. After a reset it may still be in the cache.
                lasts = not source or all(_lasts(it) or it.uptime.ended_by == "power cut" for it in allowed)
                if (key := (source := source or allowed[-1], content, lasts)) not in seen:
                    at = read.sent
                    seen[key] = Pending(
                        source.kind, 0, 0, content, self._uptime, at, at, source.done_s, lasts, seen=True
                    )
                narrowed.append((lba, self._with(history, seen[key])))
        self._histories.put(narrowed, read.lba + read.blocks)
        if may_narrow:
            self._unread.put(unread, read.lba + read.blocks)
        return wrong

    def _stays_open(self, source: Pending, allowed: list[Pending]) -> bool:
        """Whether the read tells nothing new of what the next one must find."""
        if source.kind == "unknown" or (source.seen and len(allowed) == 1):
            return True
        may_change = self._after_trim == "unspecified" or self._advisory
        trims = [each for each in allowed if each.kind == "trim" and not each.seen]
        return may_change and bool(trims) and (self._after_trim == "unspecified" or source.kind != "trim")

    def _sources(
        self, allowed: list[Pending], first: int, data: bytes
    ) -> Iterator[tuple[int, int, Pending | None, _Content]]:
        """Runs of blocks, each with the change that explains it, if one does, and what it holds."""
        size = self._size
        blocks = len(data) // size
        for change in reversed(allowed):
            content = change.content
            if change.kind == "unknown" and content is None and not stamp.is_in(data):
                yield first, blocks, change, None
                return
            if content is not None and data == self._bytes(content, first, blocks):
                yield first, blocks, change, content[-1:] if isinstance(content, range) else content
                return
        each = [self._source(allowed, first + n, data[n * size : (n + 1) * size]) for n in range(blocks)]
        for (source, found), run in groupby(each):
            yield first, (count := sum(1 for _ in run)), source, found
            first += count

    def _source(self, allowed: list[Pending], lba: int, block: bytes) -> tuple[Pending | None, _Content]:
        label = stamp.labels(block)[0]
        is_own = label and label[:2] == (self.run, lba) and block == stamp.block(label, self._size)
        for change in reversed(allowed):
            content = change.content
            if content == block:
                return change, block
            if label and is_own and isinstance(content, range) and label.generation in content:
                return change, range(label.generation, label.generation + 1)
        is_foreign = label and label.lba != lba
        for change in reversed(allowed):
            is_old = label and change.kind == "unknown" and label.run != self.run
            if change.content is None and (not is_foreign or is_old):
                return change, block
        return None, block

    def _mismatch(self, lba: int, block: bytes, history: _History, read: Pending) -> Mismatch:
        allowed, label = _unhidden(history, read.sent), stamp.labels(block)[0]
        sure = [each for each in allowed if each.done < read.sent and not each.optional and _binds(each)]
        latest = max(sure or allowed, key=lambda change: change.sent)
        expected = self._bytes(latest.content, lba, 1)
        kind: str
        if isinstance(latest.content, range):
            kind, detail = stamp.diagnose(block, Label(self.run, lba, latest.content[-1])) or ("corrupt", "")
        elif label and label.lba != lba:
            kind, detail = "misplaced", f"holds the data of LBA {label.lba}"
        elif latest.seen and latest.kind != "zeroes" and not label:
            kind, detail = "unstable", "two reads differ"
        else:
            kind = "stale" if label else "corrupt"
            claim = f"the drive claims {self._after_trim} after TRIM"
            detail = claim if latest.kind == "trim" else "not zero" if latest.kind == "zeroes" else ""
        uptime = latest.uptime
        if not uptime.ended_by:
            return Mismatch(lba, kind, detail, block, expected)
        age = show(max(0.0, uptime.ended_s - latest.done_s), "s")
        what = "TRIM" if latest.kind == "trim" else "write"
        detail = f"{detail and f'{detail}; '}the {what} was acknowledged {age} before the {uptime.ended_by}"
        unflushed = _unhidden(history, read.sent, _is_flushed)
        promise = "old-or-new" if len(unflushed) > 1 and kind != "stale" else "flushed"
        promise = "acknowledged" if self._source(unflushed, lba, block)[0] else promise
        return Mismatch(lba, kind, detail, block, expected, promise)


def _shortened(history: list[Pending], visible: list[Pending]) -> list[Pending]:
    """Without a flush, a restart may bring any overwritten stamp back. One entry can stand for them all."""
    hidden = [change for change in history if change not in visible and not _lasts(change)]
    stamps = [change.content for change in hidden if isinstance(change.content, range)]
    generations = range(min(it.start for it in stamps), max(it.stop for it in stamps)) if stamps else None
    latest = {
        generations if isinstance(change.content, range) else change.content: change
        for change in sorted(hidden, key=lambda change: change.done)
    }
    merged = [replace(change, content=content, optional=True) for content, change in latest.items()]
    return [*merged, *(change for change in history if change not in hidden)]
