"""The flash and its firmware: the page map says what garbage collection costs, the profile when it runs."""

import math
import random

import numpy as np

from ssdgate.backends.sim.active_faults import Faults
from ssdgate.backends.sim.page_map import PAGES, PageMap
from ssdgate.backends.sim.profiles import Profile
from ssdgate.workload.load import ResolvedWorkload

_SETTLED_PAGES = 3 * PAGES
_SORTED_PAGES = 30 * PAGES
_SMOOTHING = 0.1
_BATCH_JITTER = 0.08
_SWING_JITTER = 0.6
_SLACK = 1e-6
_MAP_SHARE = 4 / 4096  # an entry for each mapping unit
_MAP_BYTES_PER_S = 800e6
_FOLD_BYTES_PER_S, _USED_CACHE_SHARE, _FAULTY_CACHE_SHARE = 400e6, 0.7, 0.12


class Flash:
    def __init__(self, profile: Profile, capacity: int, seed: int, faults: Faults) -> None:
        self._faults = faults
        self.cache_bytes = self.cache_room_bytes = 0.0
        self._sample_speed = random.Random(f"sample {seed}").uniform(0.99, 1.01)
        self.stop_left_s = 0.0
        """No I/O completes for this long."""
        self.programmed_bytes = 0.0
        self._seed, self._capacity = seed, capacity
        self._page_bytes = capacity / PAGES
        self._pattern = (range(PAGES), False)
        self._cursor = 0
        self._rng = np.random.default_rng(seed)
        self.erase()
        self.boot(profile)

    def boot(self, profile: Profile) -> None:
        """A new firmware inherits the map, the backlog and what the cache holds."""
        self.profile, self.speed = profile, self._sample_speed * profile.speed
        self._flush_s = self._capacity * _MAP_SHARE / (_MAP_BYTES_PER_S * self.speed)
        self._cache_recovers = "slc-never-recovers" not in self._faults
        cached_bytes = self.cache_bytes - self.cache_room_bytes
        share = profile.cache_share if self._cache_recovers else _FAULTY_CACHE_SHARE
        self.cache_bytes = self._capacity * share
        self.cache_room_bytes = max(0.0, self.cache_bytes - cached_bytes)
        self.until_flush_s = profile.map_flush_period_s
        self._backlog_limit = profile.backlog_share * self._capacity
        self._low_mark_bytes = math.inf

    def erase(self) -> None:
        self._map = PageMap()
        self.cache_room_bytes = self.cache_bytes
        self.journal_search_s = 0.0
        """Each write searches a journal that a leaking firmware never compacts."""
        self._copies_per_write = 0.0
        self._backlog_bytes = 0.0
        self._low_mark_bytes = math.inf
        self._pending_pages = 0.0
        self._pattern_pages = 0

    def trim(self, offset: int, length: int) -> None:
        first, end = round(offset / self._page_bytes), round((offset + length) / self._page_bytes)
        if freed := self._map.unmap(np.arange(first, end)):
            self._backlog_bytes = max(0.0, self._backlog_bytes - freed * self._page_bytes)
            self._empty_cache(freed * self._page_bytes)
            self._pattern_pages = 0
            self._map.open_emptiest_block()
            self._pending_pages = min(self._pending_pages, self._map.room - 1)
            self._update_cost()

    def _empty_cache(self, size: float) -> None:
        """It comes back a little smaller than it is after an erase."""
        most = max(self.cache_room_bytes, _USED_CACHE_SHARE * self.cache_bytes)
        self.cache_room_bytes = min(self.cache_room_bytes + size, most)

    def begin(self, load: ResolvedWorkload) -> None:
        """Aim the writes that follow as this load does."""
        first = min(round(load.offset / self._page_bytes), PAGES - 1)
        end = max(round((load.offset + load.span) / self._page_bytes), first + 1)
        self._rng = np.random.default_rng(random.Random(f"flash {self._seed} {load.seed}").getrandbits(64))
        self._cursor = 0
        if self._pattern != (range(first, end), load.random):
            self._pattern, self._pattern_pages = (range(first, end), load.random), 0

    @property
    def collects(self) -> bool:
        return bool(self._copies_per_write)

    @property
    def _gc_s_per_byte(self) -> float:
        return self._copies_per_write / (self.profile.copy_bytes_per_s * self.speed)

    @property
    def _must_collect(self) -> bool:
        return bool(self._copies_per_write) and self._backlog_bytes >= self._backlog_limit - 1

    @property
    def _settled(self) -> bool:
        """More of the same writes would tell the map nothing new, so long runs need not pay for it."""
        # Sequential writes take many passes to sort a fragmented map.
        sorting = not self._pattern[1] and self._copies_per_write
        return self._pattern_pages >= (_SORTED_PAGES if sorting else _SETTLED_PAGES)

    @property
    def _effort(self) -> float:
        """The garbage collection that writes pay for as they go, over what they make necessary."""
        if not (swing := self.profile.swing):
            return float(self._must_collect and not self.profile.batch_bytes)
        if self._must_collect or self._backlog_bytes > self._low_mark_bytes + 1:
            return swing.hard_effort
        return swing.easy_effort if self._backlog_bytes > self._backlog_limit - 2 * swing.depth_bytes else 0.0

    @property
    def delay_s_per_byte(self) -> float:
        return self._effort * self._gc_s_per_byte

    @property
    def bytes_until_change(self) -> float:
        """How much can be written at the present speed."""
        room = math.inf if self._settled else (self._map.room - self._pending_pages) * self._page_bytes
        room, effort = min(room, self.cache_room_bytes or math.inf), self._effort
        if self._copies_per_write and effort > 1:
            return min(room, max(1, self._backlog_bytes - self._low_mark_bytes) / (effort - 1))
        if self._copies_per_write and not self._must_collect:
            return min(room, (self._backlog_limit - self._backlog_bytes) / (1 - effort))
        return room

    def write(self, size: float) -> None:
        """At most `bytes_until_change`."""
        self.cache_room_bytes = 0 if size > self.cache_room_bytes - 1 else self.cache_room_bytes - size
        self.programmed_bytes += size * (1 + self._copies_per_write)
        # Where whole blocks come free by themselves, the firmware catches up.
        growth = size * (1 - self._effort) if self._copies_per_write else -min(size, self._backlog_bytes)
        self._backlog_bytes = min(self._backlog_bytes + growth, self._backlog_limit)
        if self._must_collect and self.profile.batch_bytes:
            batch = self.profile.batch_bytes * self._rng.uniform(1 - _BATCH_JITTER, 1 + _BATCH_JITTER)
            self._backlog_bytes -= batch
            self.stop_left_s += batch * self._gc_s_per_byte
        if self._must_collect and (swing := self.profile.swing):
            depth = swing.depth_bytes * self._rng.uniform(1 - _SWING_JITTER, 1 + _SWING_JITTER)
            self._low_mark_bytes = self._backlog_limit - depth
        elif self._backlog_bytes <= self._low_mark_bytes + 1:
            self._low_mark_bytes = math.inf
        if not self._settled:
            self._pending_pages += size / self._page_bytes
            if self._pending_pages >= self._map.room - _SLACK:
                self.map_pending_pages()

    def tick(self, seconds: float, *, writing: bool) -> None:
        """The timer of the map flush runs whatever the load. Only writes wait for a flush."""
        if writing and self._pattern[1]:
            self.journal_search_s += seconds * self.profile.journal_leak
        self.until_flush_s -= seconds
        if self.until_flush_s <= _SLACK:
            period_s = self.profile.map_flush_period_s
            self.until_flush_s = period_s - max(0.0, -self.until_flush_s) % period_s
            if writing:
                # A huge map must leave the host some of the period.
                self.stop_left_s += min(self._flush_s, period_s / 2)

    def rest(self, seconds: float, *, collects: bool) -> None:
        """With no load, the firmware works off its backlog."""
        stopped = min(seconds, self.stop_left_s)
        self.stop_left_s -= stopped
        self.tick(seconds, writing=False)
        if self.cache_bytes and self._cache_recovers:
            self._empty_cache((seconds - stopped) * _FOLD_BYTES_PER_S * self.profile.speed)
        if collects and (cost := self._gc_s_per_byte):
            self._backlog_bytes -= min(max(0.0, self._backlog_bytes), (seconds - stopped) / cost)

    def map_pending_pages(self) -> None:
        count, self._pending_pages = round(self._pending_pages), 0.0
        span, at_random = self._pattern
        if at_random:
            pages = self._rng.integers(span.start, span.stop, count)
        else:
            pages = span.start + np.arange(self._cursor, self._cursor + count) % len(span)
        self._cursor += count
        self._pattern_pages += count
        fills_block = count == self._map.room
        self._map.write(pages)
        if fills_block:
            self._update_cost()

    def _update_cost(self) -> None:
        # One block of the model stands for many real ones, whose costs average out.
        latest = self._map.copies_per_write
        smoothed = self._copies_per_write + _SMOOTHING * (latest - self._copies_per_write)
        self._copies_per_write = smoothed if latest else 0.0
