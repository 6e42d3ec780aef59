"""The child's side of `Child`."""

import contextlib
import sys

from ssdgate.errors import SsdgateError
from ssdgate.transport.wire import Wire


def serve(servant: object) -> None:
    """Calls its methods for the parent, until the parent closes the connection or dies."""
    wire = Wire(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            for ticket, method, arguments in wire.receive():
                try:
                    answer = getattr(servant, method)(*arguments)
                except (OSError, SsdgateError) as error:
                    answer = error
                wire.send((ticket, answer))
