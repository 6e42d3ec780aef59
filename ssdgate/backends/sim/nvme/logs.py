"""Get Log Page."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import ALWAYS, LOGS, handles, require
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, PAGE, Admin, Log
from ssdgate.protocol.nvme.status import Status


@handles(Admin.GET_LOG, admin=True, despite_sanitize=ALWAYS)
def _get_log(device: Device, command: NvmeCommand) -> bytes:
    number = command.cdw10 & 0xFF
    refused = device.fault == "log-refused" and number in (Log.ERROR, Log.FIRMWARE_SLOTS, Log.TELEMETRY)
    refused |= number == Log.OCP_SMART and "limits-change" in device.quirks and not device.activations
    require(number in LOGS and not refused, Status.INVALID_LOG_PAGE)
    require(command.nsid in (0, ALL_NAMESPACES))
    if number == Log.SMART:
        device.read_smart()
    log = LOGS[number](device, command)
    length = 4 * ((command.cdw10 >> 16 | (command.cdw11 & 0xFFFF) << 16) + 1)
    offset = command.cdw12 | command.cdw13 << 32
    device.hung |= number == Log.ERROR and length > PAGE and "long-error-log" in device.quirks
    require(offset % 4 == 0 and offset <= len(log))
    return log[offset : offset + length]
