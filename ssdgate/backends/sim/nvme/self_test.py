"""Device Self-test, and its log."""

from ssdgate.backends.sim.device import EXTENDED_SELF_TEST_S, Device
from ssdgate.backends.sim.nvme import namespaces
from ssdgate.backends.sim.nvme.handlers import LOGS, Fields, adds_to, answers, handles, page, require
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import ALL_NAMESPACES, Admin, Log
from ssdgate.protocol.nvme.status import Status

_ABORT_SELF_TEST = 0xF
_OUTCOMES = {"passed": 0, "command": 1, "reset": 2, "erase": 4, "failed": 7, "sanitize": 9}


@handles(Admin.SELF_TEST, admin=True, advertised_by=(256, 4))
def _self_test(device: Device, command: NvmeCommand) -> None:
    exists = command.nsid <= namespaces.MOST_NAMESPACES or command.nsid == ALL_NAMESPACES
    require(exists, Status.INVALID_NAMESPACE_OR_FORMAT)
    require(command.nsid in (0, ALL_NAMESPACES, *namespaces.attached(device)))
    if command.cdw10 & 0xF == _ABORT_SELF_TEST:
        return device.self_test.abort(device.now_s, "command")
    require(command.cdw10 & 0xF in (1, 2))
    require(device.self_test.state(device.now_s) != "running", Status.SELF_TEST_IN_PROGRESS)
    return device.start_self_test(command.cdw10 & 0xF)


@answers(LOGS, Log.SELF_TEST)
def _log(device: Device, _: NvmeCommand) -> bytes:
    test = device.self_test
    fields: dict[int, bytes | int] = dict.fromkeys(range(4, 564, 28), 0xF)
    if test.state(device.now_s) == "running":
        fields |= {0: test.code, 1: int(100 * test.progress(device.now_s))}
    for at, ended in zip(range(4, 564, 28), reversed(device.ended_self_tests), strict=False):
        fields[at] = ended.code << 4 | _OUTCOMES[ended.aborted_by or ended.result]
    return page(564, fields)


@adds_to("controller")
def _time(device: Device) -> Fields:
    return {316: EXTENDED_SELF_TEST_S // 60}
