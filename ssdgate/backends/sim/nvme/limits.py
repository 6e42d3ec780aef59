"""The limits of Verify, Write Zeroes and Dataset Management."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import IDENTIFY_PAGES, Fields, adds_to, answers, page
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import PAGE, Identify

_VSL = 10  # only advice, since ONCS has Verify


def command_limits(device: Device) -> tuple[int, int]:
    """The most sectors of a Write Zeroes, and the most blocks of a range to trim. 0 is no limit."""
    if "limits-change" in device.quirks and device.activations:
        return 2048, 2**24 - 1
    return (4096, 2**32 - 1) if device.quirks & {"small-write-zeroes", "limits-alone"} else (0, 0)


@answers(IDENTIFY_PAGES, Identify.COMMAND_SET_LIMITS)
def _command_set_limits(device: Device, _: NvmeCommand) -> bytes:
    zeroes_sectors, range_blocks = command_limits(device)
    limits: Fields = {1: (zeroes_sectors // 8).bit_length() - 1, 3: 255, 4: range_blocks, 8: 2**40}
    return page(PAGE, {0: _VSL}, limits if zeroes_sectors else {})


@adds_to("controller")
def _io_commands(device: Device) -> Fields:
    """ONCS: Write Zeroes, also of a whole namespace, and Dataset Management."""
    if "limits-alone" in device.quirks:
        return {}
    return {520: ("small-write-zeroes" not in device.quirks) << 12 | 1 << 3 | 1 << 2}
