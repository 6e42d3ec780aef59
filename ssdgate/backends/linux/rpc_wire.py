"""Pickled messages between a parent and its child. Lighter than multiprocessing's, to import and to use."""

import os
import pickle
from typing import Any

_HEADER = 8
_READ_SIZE = 2**16


class Wire:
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
