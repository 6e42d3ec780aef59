"""The child's side of `Child`."""

import contextlib
import sys

from ssdgate.backends.linux.rpc_wire import Wire
from ssdgate.errors import BenchError, SsdgateError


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
    """Calls its methods for the parent, until the parent closes the connection or dies."""
    wire = Wire(int(sys.argv[1]))
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            for ticket, method, arguments in wire.receive():
                try:
                    answer = getattr(servant, method)(*arguments)
                except Exception as error:
                    answer = _for_parent(error, method)
                wire.send((ticket, answer))
