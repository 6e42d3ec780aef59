"""Verify: the drive reads blocks and checks them, but sends no data to the host."""

from dataclasses import dataclass

from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.layout import Layout
from ssdgate.protocol.nvme.commands import block_words
from ssdgate.protocol.nvme.identify import Controller


@dataclass(frozen=True)
class _Support(Layout):
    can_verify: bool = Layout.at(520, 2, bits=7)  # ONCS


def is_supported(controller: Controller) -> bool:
    """Whether the drive says that it has the command."""
    return _Support.read(controller.page).can_verify


def command(nsid: int, lba: int, blocks: int) -> NvmeCommand:
    """Verifies 1 to 65,536 blocks."""
    cdw10, cdw11, cdw12 = block_words(lba, blocks)
    name = f"verify {blocks} at {lba}"
    return NvmeCommand(name, admin=False, opcode=0x0C, nsid=nsid, cdw10=cdw10, cdw11=cdw11, cdw12=cdw12)
