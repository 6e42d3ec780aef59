"""The command set of an open drive."""

from collections.abc import Sequence
from pathlib import Path

from ssdgate.access.channel import Channel
from ssdgate.interfaces.base import Interface
from ssdgate.interfaces.nvme import NvmeInterface
from ssdgate.interfaces.sata import SataInterface


def open_interface(channel: Channel, attribute_tables: Sequence[Path] = ()) -> Interface:
    if channel.backend.address.interface == "nvme":
        return NvmeInterface(channel)
    return SataInterface(channel, attribute_tables)
