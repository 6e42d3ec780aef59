"""Format NVM and Sanitize."""

from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.nvme.handlers import handles, require, require_namespace
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Admin
from ssdgate.protocol.nvme.status import Status

_EXIT_FAILURE_MODE = 1
_CAPABILITIES_LINE = "nvme nvme0: controller capabilities changed, reset may be required to take effect."


@handles(Admin.FORMAT, admin=True, advertised_by=(256, 1))
def _format(device: Device, command: NvmeCommand) -> None:
    require_namespace(command, or_all=True)
    erase = command.cdw10 >> 9 & 0b111
    require(erase <= 2)
    # Another LBA format, or protection.
    require(command.cdw10 & 0x30EF == device.format_index, Status.INVALID_FORMAT)
    require(not device.security.frozen, Status.ACCESS_DENIED)
    require(device.fault != "erase-fails", Status.INTERNAL_ERROR)
    device.erase(None if erase == 2 else ZEROES)
    if "capabilities-line" in device.quirks:
        device.kernel_log.append((device.now_s, _CAPABILITIES_LINE))


@handles(Admin.SANITIZE, admin=True, despite_sanitize=("failed",))
def _sanitize(device: Device, command: NvmeCommand) -> None:
    action = command.cdw10 & 0b111
    patterns = {2: ZEROES, 3: command.cdw11.to_bytes(4, "little"), 4: None}
    if action == _EXIT_FAILURE_MODE:
        return require(device.clear_sanitize_failure(), Status.SANITIZE_FAILED)
    require(action in patterns)
    passes = (command.cdw10 >> 4 & 0xF or 16) if action == 3 else 0
    device.start_sanitize(command.cdw10, patterns[action], passes, clearable=bool(command.cdw10 & 1 << 3))
    if "harmless-errors" in device.quirks:
        device.counters.log_error(nvme_status=Status.SANITIZE_IN_PROGRESS)
    return None
