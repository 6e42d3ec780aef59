"""ssdgate's I/O process, for the shim's memfd. The real one opens block devices only."""

import os

from ssdgate.backends.linux.io_process import IoProcess
from ssdgate.backends.linux.rpc import serve


class ShimHolder(IoProcess):
    def open_shimmed(self, node: str) -> None:
        self._descriptor = os.open(node, os.O_RDWR)


def main() -> None:
    serve(ShimHolder())
