"""Get Features and Set Features."""

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.heat import LEAST_LIMIT_K, MOST_LIMIT_K, THERMAL_FEATURE
from ssdgate.backends.sim.nvme.handlers import ALWAYS, Fields, adds_to, handles, require
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme.commands import WRITE_CACHE_FEATURE, Admin
from ssdgate.protocol.nvme.status import Status

_OTHER_FEATURES = (0x01, 0x02, 0x04, 0x05, 0x07, 0x08, 0x09, 0x0A, 0x0B)  # mandatory, and without effect here
FEATURES = dict.fromkeys((WRITE_CACHE_FEATURE, THERMAL_FEATURE, *_OTHER_FEATURES))


@handles(Admin.GET_FEATURES, admin=True, despite_sanitize=ALWAYS)
def _get_feature(device: Device, command: NvmeCommand) -> int:
    feature = command.cdw10 & 0xFF
    require(feature in FEATURES)
    return int(device.write_cache) if feature == WRITE_CACHE_FEATURE else device.features.get(feature, 0)


@handles(Admin.SET_FEATURES, admin=True, despite_sanitize=ALWAYS)
def _set_feature(device: Device, command: NvmeCommand) -> None:
    feature = command.cdw10 & 0xFF
    require(feature in FEATURES)
    require(not command.cdw10 >> 31, Status.FEATURE_NOT_SAVEABLE)
    if feature == THERMAL_FEATURE:
        limits = [each for each in divmod(command.cdw11, 2**16) if each]
        require(
            all(LEAST_LIMIT_K <= each <= MOST_LIMIT_K for each in limits) and limits == sorted(set(limits))
        )
    if feature == WRITE_CACHE_FEATURE:
        device.write_cache = bool(command.cdw11 & 1)
    else:
        device.features[feature] = command.cdw11


@adds_to("controller")
def _thermal_management(device: Device) -> Fields:
    return {322: 1, 324: LEAST_LIMIT_K, 326: MOST_LIMIT_K}
