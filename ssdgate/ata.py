"""ATA commands and pages, for tests. Send a command with `drive.ata.send`."""

from ssdgate.protocol.ata.commands import (
    Error,
    Feature,
    Log,
    Op,
    Smart,
    abort_self_test,
    check_power_mode,
    flush,
    identify,
    non_data,
    read,
    read_log,
    sct_temperatures,
    self_test,
    set_feature,
    smart,
    smart_data,
    smart_log,
    trim,
    verify,
    write,
    write_log,
    write_uncorrectable,
)
from ssdgate.protocol.ata.identify import IdentifyDevice
from ssdgate.protocol.ata.pages import Attribute, SctStatus, SelfTestEntry, SmartData, Statistic
from ssdgate.protocol.ata.security import (
    Sanitize,
    SanitizeState,
    disable_password,
    erase_prepare,
    erase_unit,
    sanitize,
)
from ssdgate.protocol.commands import AtaCommand

__all__ = [
    "AtaCommand", "Attribute", "Error", "Feature", "IdentifyDevice", "Log", "Op", "Sanitize", "SanitizeState",
    "SctStatus", "SelfTestEntry", "Smart", "SmartData", "Statistic", "abort_self_test", "check_power_mode",
    "disable_password", "erase_prepare", "erase_unit", "flush", "identify", "non_data", "read", "read_log",
    "sanitize", "sct_temperatures", "self_test", "set_feature", "smart", "smart_data", "smart_log", "trim",
    "verify", "write", "write_log", "write_uncorrectable",
]  # fmt: skip
