"""Calls into a child process, each with a deadline."""

import contextlib
import errno
import itertools
import select
import socket
import subprocess
import threading
import time
from typing import Any

from ssdgate.backends.linux.rpc_wire import Wire
from ssdgate.errors import BenchError
from ssdgate.tools import own_program

_EXIT_PATIENCE_S = 3.0


class ChildTraceback(Exception):
    """Where in the child an exception was raised."""


class Child:
    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            # No pipe of the terminal's: stuck in the kernel, the child would keep it open.
            self._process = subprocess.Popen(
                [*own_program(module), str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                cwd="/",
            )
        ours.setblocking(True)  # whatever default timeout a test has set
        self._socket, self._wire = ours, Wire(ours.fileno())
        self._readable = select.poll()
        self._readable.register(ours, select.POLLIN)
        self._tickets = itertools.count()
        self._one_at_a_time = threading.Lock()

    def call(self, deadline_s: float, method: str, *arguments: object) -> Any:
        """Raises what the child raised, or TimeoutError."""
        with self._one_at_a_time:
            if self._socket.fileno() < 0:
                raise OSError(errno.EBADF, "the drive is closed")
            ticket, give_up = next(self._tickets), time.monotonic() + deadline_s
            try:
                self._wire.send((ticket, method, arguments))
                answer = self._receive(ticket, give_up)
            except (EOFError, ConnectionError):
                raise BenchError("the process that holds the drive has died. Run again.") from None
        if isinstance(answer, Exception):
            raise answer from ChildTraceback(vars(answer).pop("child_traceback"))
        return answer

    def _receive(self, ticket: int, give_up: float) -> object:
        while self._readable.poll(min(max(0, give_up - time.monotonic()), 2_000_000) * 1000):
            # An interrupted call leaves its answer behind.
            for answered, answer in self._wire.receive():
                if answered == ticket:
                    return answer
        raise TimeoutError

    def close(self) -> None:
        """The child ends by itself once its command does: a kill could not hurry the kernel."""
        self._socket.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_PATIENCE_S)
