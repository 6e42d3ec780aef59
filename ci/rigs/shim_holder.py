"""ssdgate's holder of a drive, for the shim's memfd. The real one opens block devices only."""

import os

from ssdgate.transport.holder import Holder
from ssdgate.transport.serving import serve


class ShimHolder(Holder):
    def open_shimmed(self, node: str) -> None:
        self._descriptor = os.open(node, os.O_RDWR)


def main() -> None:
    serve(ShimHolder())
