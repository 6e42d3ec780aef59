"""Get Features and Set Features, by name."""

from dataclasses import replace
from enum import IntEnum

from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme import commands


class Feature(IntEnum):
    """The identifiers of features."""

    ARBITRATION = 0x01
    POWER_MANAGEMENT = 0x02
    TEMPERATURE_THRESHOLD = 0x04
    ERROR_RECOVERY = 0x05
    VOLATILE_WRITE_CACHE = 0x06
    NUMBER_OF_QUEUES = 0x07
    INTERRUPT_COALESCING = 0x08
    INTERRUPT_VECTOR = 0x09
    WRITE_ATOMICITY = 0x0A
    EVENT_CONFIGURATION = 0x0B
    AUTONOMOUS_POWER_STATES = 0x0C
    TIMESTAMP = 0x0E
    THERMAL_MANAGEMENT = 0x10
    WRITE_PROTECTION = 0x84


class Select(IntEnum):
    """What Get Features returns. Of the capabilities, bit 0 is saveable, 1 per namespace and 2 changeable."""

    CURRENT = 0
    DEFAULT = 1
    SAVED = 2
    CAPABILITIES = 3


def _words(number: int, known: type[IntEnum]) -> str:
    return next((each.name.lower().replace("_", " ") for each in known if each == number), f"{number:#04x}")


def get(feature: int, select: int = Select.CURRENT, *, nsid: int = 0, cdw11: int = 0) -> NvmeCommand:
    """Get Features. The value comes in `Reply.result`, and any data in `Reply.data`."""
    if not 0 <= select <= 7:
        raise ValueError(f"select has the values 0 to 7, not {select}")
    name = f"get feature {_words(feature, Feature)}" + (f", {_words(select, Select)}" if select else "")
    return replace(commands.get_feature(feature, nsid=nsid, cdw11=cdw11, select=select), name=name)


def set(feature: int, value: int, *, nsid: int = 0, data: bytes = b"", save: bool = False) -> NvmeCommand:
    """Set Features. With `save`, the value also holds after a reset or a power cycle."""
    name = f"{'save' if save else 'set'} feature {_words(feature, Feature)}"
    return replace(commands.set_feature(feature, value, nsid=nsid, data=data, save=save), name=name)
