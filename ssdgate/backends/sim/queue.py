"""Commands in flight on a simulated drive. It takes them in any order, as a real one may."""

import errno
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ssdgate.backends.sim.device import Device
from ssdgate.protocol.commands import Command, Reply, host_error

_DEPTH = 32
# The clock is virtual, but checking a command is not. Without a pause, a minute's load would take an hour.
_AT_FULL_SPEED, _PAUSE_S = 2000, 0.05
_ADDRESS = re.compile(r"(\w+)(?: (\d+) at (\d+))?")


def _aim(command: Command, sectors: int) -> tuple[str, int, int]:
    found = _ADDRESS.match(command.name)
    assert found
    return found[1], sectors * int(found[3] or 0), sectors * int(found[2] or 0)


class CommandQueue:
    def __init__(self, device: Device, send: Callable[[Command, float], Reply]) -> None:
        self._device, self._send = device, send
        self._random = random.Random(f"queue {device.spec.seed}")
        self._waiting: list[tuple[int, Command, float]] = []
        self._aims: list[tuple[str, int, int]] = []
        self._answered: list[tuple[int, Reply]] = []
        self._busy_for = self._smart_reads = 0

    def exchange(
        self, commands: Sequence[tuple[int, Command, float]], wait_s: float
    ) -> list[tuple[int, Reply]]:
        if self._device.smart_reads != self._smart_reads:  # which begins each test
            self._smart_reads, self._busy_for = self._device.smart_reads, 0
        self._waiting += commands
        self._aims += (_aim(command, self._device.lba_format.sectors) for _, command, _ in commands)
        if wait_s and self._waiting and not self._answered:
            self._answered.append(self._run_one())
        answered, self._answered = self._answered, []
        return answered

    def _run_one(self) -> tuple[int, Reply]:
        device, index = self._device, self._random.randrange(min(_DEPTH, len(self._waiting)))
        (tag, command, timeout_s), _ = self._waiting.pop(index), self._aims.pop(index)
        self._busy_for += bool(self._waiting)
        if self._waiting and self._busy_for > _AT_FULL_SPEED and device.supply.fails_at_s == math.inf:
            device.now_s += _PAUSE_S
        device.media.activity.beside = self._aims[:_DEPTH]
        try:
            return tag, self._send(command, timeout_s)
        finally:
            device.media.activity.beside = []

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Around a reset. Linux cancels NVMe commands, some after they took effect, and holds others back."""
        for _ in range(self._random.randint(0, len(self._waiting) // 2)):
            self._answered.append(self._run_one())
        cancelled = replace(host_error(errno.EINTR), start_s=self._device.now_s)
        in_flight = min(_DEPTH, len(self._waiting)) if self._device.spec.interface == "nvme" else 0
        for _ in range(in_flight):
            if self._random.random() < 0.5:
                self._answered.append((self._run_one()[0], cancelled))
            else:
                self._answered.append((self._waiting.pop(0)[0], cancelled))
                self._aims.pop(0)
        self._device.media.activity.beside = self._aims[:_DEPTH]
        try:
            yield
        finally:
            self._device.media.activity.beside = []

    def clear(self) -> None:
        self._waiting, self._aims, self._answered, self._busy_for = [], [], [], 0
