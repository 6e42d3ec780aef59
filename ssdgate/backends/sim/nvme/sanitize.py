"""Sanitize, and its log."""

from ssdgate.backends.sim.device import ZEROES, Device
from ssdgate.backends.sim.nvme.handlers import LOGS, Fields, adds_to, answers, handles, page, require
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import Admin, Log
from ssdgate.protocol.nvme.status import Status

_EXIT_FAILURE_MODE = 1


def _passes(cdw10: int) -> int:
    return (cdw10 >> 4 & 0xF or 16) if cdw10 & 0b111 == 3 else 0


@handles(Admin.SANITIZE, admin=True, despite_sanitize=("failed",))
def _sanitize(device: Device, command: NvmeCommand) -> None:
    action = command.cdw10 & 0b111
    patterns = {2: ZEROES, 3: command.cdw11.to_bytes(4, "little"), 4: None}
    if action == _EXIT_FAILURE_MODE:
        return require(device.clear_sanitize_failure(), Status.SANITIZE_FAILED)
    require(action in patterns)
    clearable = bool(command.cdw10 & 1 << 3)
    device.start_sanitize(command.cdw10, patterns[action], _passes(command.cdw10), clearable)
    if "harmless-errors" in device.quirks:
        device.counters.log_error(nvme_status=Status.SANITIZE_IN_PROGRESS)
    return None


@answers(LOGS, Log.SANITIZE)
def _log(device: Device, _: NvmeCommand) -> bytes:
    state, task = device.sanitize_state, device.sanitize
    progress = int(0x10000 * task.progress(device.now_s)) if state == "running" else 0xFFFF
    status = {"none": 0, "passed": 1, "running": 2, "failed": 3}[state]
    status |= int(_passes(task.code) * task.progress(device.now_s)) << 3
    status |= (state == "passed" and device.writes_at_s <= task.start_s) << 8
    return page(512, {0: progress, 2: status, 4: task.code, 8: b"\xff" * 24})  # no estimates


@adds_to("controller")
def _methods(device: Device) -> Fields:
    return {328: 0b111}  # overwrite, block, crypto
