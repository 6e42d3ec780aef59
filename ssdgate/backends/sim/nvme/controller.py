"""The NVMe side of a simulated drive: command words in, status and pages out."""

import importlib
import pkgutil

from ssdgate.backends.sim import nvme
from ssdgate.backends.sim.counters import FORMAT_EVENTS
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme.handlers import BEFORE_EACH, HANDLERS, Rejected, require
from ssdgate.protocol.commands import NvmeCommand, Reply
from ssdgate.protocol.nvme.commands import Admin
from ssdgate.protocol.nvme.status import MORE, Status, reply

_DO_NOT_RETRY = 0x4000
_BARRED = {"running": Status.SANITIZE_IN_PROGRESS, "failed": Status.SANITIZE_FAILED}

for _module in pkgutil.iter_modules(nvme.__path__, f"{nvme.__name__}."):
    if _module.name != __name__:
        importlib.import_module(_module.name)  # which registers its handlers
COMMAND_FAULTS = {name: words for each in HANDLERS.values() for name, words in each.faults.items()}


def answer(device: Device, command: NvmeCommand) -> Reply:
    handler, sanitize = HANDLERS.get((command.admin, command.opcode)), device.sanitize_state
    try:
        if not handler:
            raise Rejected(Status.INVALID_OPCODE)
        if sanitize in _BARRED:
            require(sanitize in handler.despite_sanitize, _BARRED[sanitize])
        others = (each(device, command) for each in BEFORE_EACH)
        if (answered := next((each for each in others if each is not None), None)) is None:
            answered = handler.run(device, command)
    except Rejected as rejection:
        lba = command.cdw10 | command.cdw11 << 32 if handler and handler.has_lba else 0
        device.counters.log_error(nvme_status=rejection.status, lba=lba)
        return reply(rejection.status | MORE | _DO_NOT_RETRY)
    if command.admin and command.opcode == Admin.FORMAT:
        device.counters.events += FORMAT_EVENTS
    if isinstance(answered, Reply):
        return answered
    data, result = (b"", answered) if isinstance(answered, int) else (answered or b"", 0)
    return reply(Status.SUCCESS, data[: command.read_length].ljust(command.read_length, b"\0"), result)
