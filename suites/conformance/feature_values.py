"""What the rules of features, power and background work share."""

from ssdgate import Drive, Reply
from ssdgate.nvme import Feature, NvmeCommand, Select, Status, features

from .rules import Due, needs

SAVEABLE, CHANGEABLE = 1 << 0, 1 << 2
"""Bits of a feature's capabilities."""
THRESHOLD, KELVIN_BITS = Feature.TEMPERATURE_THRESHOLD, 0xFFFF
BASE = "NVMe Base 2.1"


def refuse_reserved(must: Due, should: Due, command: NvmeCommand) -> None:
    """The standard requires an error for a reserved value, and only advises which one."""
    if not (reply := must.refuse(command)).ok:
        should.have_status(command, reply, Status.INVALID_FIELD)


def try_to_set(drive: Drive, must: Due, command: NvmeCommand) -> Reply:
    """A drive may have a feature whose value cannot be changed."""
    reply = drive.nvme.send(command, check=False)
    if reply.status != Status.FEATURE_NOT_CHANGEABLE:
        must.have_status(command, reply, Status.SUCCESS)
    return reply


def set_or_end(drive: Drive, must: Due, command: NvmeCommand) -> bool:
    """As `try_to_set`, for a rule that cannot go on without the change."""
    reply = try_to_set(drive, must, command)
    needs(reply.status != Status.FEATURE_NOT_CHANGEABLE, f"a change of feature {command.cdw10 & 0xFF:#04x}")
    return reply.ok


def is_on_a_fabric(drive: Drive) -> bool:
    """Only such a controller states the size of a capsule (IOCCSZ). It has no interrupts."""
    return any(drive.nvme.controller().page[1792:1796])


def nsid_of(drive: Drive, feature: int) -> int:
    """Before NVMe 1.4, drives differ on whether Error Recovery belongs to a namespace."""
    if feature != Feature.ERROR_RECOVERY:
        return 0
    is_old = drive.nvme.controller().version < (1, 4)
    return 0 if is_old and drive.nvme.send(features.get(feature), check=False).ok else drive.nvme.nsid


def other_threshold(*taken: int) -> int:
    """A little above the first, so that it raises no warning."""
    start = min(taken[0], KELVIN_BITS - len(taken) - 1)
    return next(each for each in range(start + 1, KELVIN_BITS + 1) if each not in taken)


def simple_features(drive: Drive) -> dict[int, tuple[int, int]]:
    """The features that are one dword and safe to change, each with its value and another legal one."""
    controller = drive.nvme.controller()
    flipped = {
        Feature.ARBITRATION: 1,  # the burst
        Feature.ERROR_RECOVERY: 100,  # the time limit, in 100 ms
        **({Feature.VOLATILE_WRITE_CACHE: 1} if controller.has_write_cache else {}),
        **({} if is_on_a_fabric(drive) else {Feature.INTERRUPT_COALESCING: 0x0101}),
        Feature.WRITE_ATOMICITY: 1,
        Feature.EVENT_CONFIGURATION: 1,  # an event for low spare
    }
    values = {}
    for feature, bits in flipped.items():
        value = drive.nvme.get_feature(feature, nsid=nsid_of(drive, feature))
        values[feature] = (value, value ^ bits)
    kelvin = drive.nvme.get_feature(THRESHOLD) & KELVIN_BITS
    return values | {THRESHOLD: (kelvin, other_threshold(kelvin))}


def capabilities(drive: Drive, feature: int) -> int:
    return drive.nvme.get_feature(feature, nsid=nsid_of(drive, feature), select=Select.CAPABILITIES)


def thresholds(drive: Drive) -> list[int]:
    """The current, default and saved over-temperature threshold."""
    selects = (Select.CURRENT, Select.DEFAULT, Select.SAVED)
    return [drive.nvme.get_feature(THRESHOLD, select=each) & KELVIN_BITS for each in selects]


def thermal_range(drive: Drive) -> tuple[int, int]:
    controller = drive.nvme.controller()
    least, most = controller.least_thermal_limit_kelvin, controller.most_thermal_limit_kelvin
    needs(0 < least < most, "a range of throttling limits")
    return least, most


def written(drive: Drive) -> bytes:
    """Puts new data into block 0."""
    data = drive.random.randbytes(drive.block_size)
    drive.write(0, data, fua=True)
    return data
