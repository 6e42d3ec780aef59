"""The child's side of `Child`."""

import contextlib
import sys
from multiprocessing.connection import Connection

from ssdgate.errors import SsdgateError


def serve(servant: object) -> None:
    """Calls its methods for the parent, until the parent closes the connection or dies."""
    connection = Connection(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            ticket, method, arguments = connection.recv()
            try:
                answer = getattr(servant, method)(*arguments)
            except (OSError, SsdgateError) as error:
                answer = error
            connection.send((ticket, answer))
