"""Threads of the I/O process. A passthrough call blocks, so each command in flight needs one."""

import contextlib
import queue
import threading
from collections.abc import Callable, Sequence

from ssdgate.protocol.commands import Command, Reply

_MOST = 32


class Workers:
    def __init__(self, send: Callable[[Command, float], Reply]) -> None:
        self._send = send
        self._work: queue.SimpleQueue[tuple[int, Command, float]] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[tuple[int, Reply | Exception]] = queue.SimpleQueue()
        self._threads = self._outstanding = 0

    def _serve(self) -> None:
        while True:
            tag, command, timeout_s = self._work.get()
            try:
                self._done.put((tag, self._send(command, timeout_s)))
            except Exception as error:
                self._done.put((tag, error))

    def exchange(
        self, commands: Sequence[tuple[int, Command, float]], wait_s: float
    ) -> list[tuple[int, Reply]]:
        if wait_s and len(commands) == 1 and not self._outstanding:
            return [(tag, self._send(command, timeout_s)) for tag, command, timeout_s in commands]
        self._outstanding += len(commands)
        while self._threads < min(_MOST, self._outstanding):
            # One that is stuck in the kernel must not keep the others from ending with the process.
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1
        for each in commands:
            self._work.put(each)
        replies: list[tuple[int, Reply]] = []
        with contextlib.suppress(queue.Empty):
            while wait_s:
                tag, reply = self._done.get(block=not replies, timeout=wait_s)
                self._outstanding -= 1
                if isinstance(reply, Exception):
                    raise reply
                replies.append((tag, reply))
        return replies
