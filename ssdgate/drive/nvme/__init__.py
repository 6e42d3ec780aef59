"""`drive.nvme`: commands from `ssdgate.nvme`, and decoded pages."""

from ssdgate.drive.nvme.blocks import Blocks
from ssdgate.drive.nvme.features import Features
from ssdgate.drive.nvme.layouts import Layouts


class Nvme(Layouts, Features, Blocks):
    """NVMe commands, under the guard. On a SATA drive, each ends the test as `unsupported`."""
