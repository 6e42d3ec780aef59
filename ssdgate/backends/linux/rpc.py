"""Calls into a child process, each with a deadline."""

import contextlib
import errno
import itertools
import os
import pickle
import select
import socket
import subprocess
import sys
import threading
import time
from typing import Any

from ssdgate.errors import BenchError, SsdgateError
from ssdgate.tools import own_program

_EXIT_PATIENCE_S = 3.0
_HEADER = 8
_READ_SIZE = 2**16


class Wire:
    """Pickled messages. Lighter than multiprocessing's, to import and to use."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._unread = bytearray()

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        unsent = memoryview(len(data).to_bytes(_HEADER, "little") + data)
        while unsent:
            unsent = unsent[os.write(self._descriptor, unsent) :]

    def receive(self) -> list[Any]:
        """Reads once, and returns the messages that are whole by then. Raises EOFError at the end."""
        if not (data := os.read(self._descriptor, _READ_SIZE)):
            raise EOFError
        unread, messages = self._unread, []
        unread += data
        while len(unread) >= (end := _HEADER + int.from_bytes(unread[:_HEADER], "little")):
            message = unread[_HEADER:end]
            del unread[:end]
            messages.append(pickle.loads(message))
        return messages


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


def _for_parent(error: Exception, method: str) -> Exception:
    import traceback  # seldom needed, and slow to load

    text = "".join(traceback.format_exception(error))
    if not isinstance(error, OSError | SsdgateError):
        place = traceback.extract_tb(error.__traceback__)[-1]
        error = BenchError(
            f"ssdgate's own call {method!r} raised {error!r} at {place.filename}:{place.lineno}. "
            "Report this as a bug."
        )
    vars(error)["child_traceback"] = text  # pickle drops the real one
    return error


def serve(servant: object) -> None:
    """The child's side: calls its methods for the parent, until the parent closes the connection or dies."""
    wire = Wire(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            for ticket, method, arguments in wire.receive():
                try:
                    answer = getattr(servant, method)(*arguments)
                except Exception as error:
                    answer = _for_parent(error, method)
                wire.send((ticket, answer))
