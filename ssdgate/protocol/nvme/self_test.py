"""Device Self-test."""

from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme import commands


def start(nsid: int, *, extended: bool = False) -> NvmeCommand:
    """Starts a test in the background. With NSID 0 it tests only the controller."""
    return commands.self_test(nsid, extended=extended)


def abort(nsid: int = 0) -> NvmeCommand:
    """Aborts the test that runs. It also succeeds if none does."""
    return NvmeCommand("abort the self-test", True, commands.Admin.SELF_TEST, nsid, cdw10=0xF)
