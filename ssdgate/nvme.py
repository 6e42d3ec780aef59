"""NVMe commands and pages, for tests. Send a command with `drive.nvme.send`.

Each further command is a module, imported by its name: `from ssdgate.nvme import verify`.
"""

import importlib
import pkgutil
from types import ModuleType

from ssdgate.protocol import nvme as _package
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.layout import Layout
from ssdgate.protocol.nvme.commands import (
    ALL_NAMESPACES,
    Admin,
    Identify,
    Io,
    Log,
    deallocate,
    flush,
    get_feature,
    get_log,
    identify,
    read,
    set_feature,
    write,
    write_zeroes,
    zero_namespace,
)
from ssdgate.protocol.nvme.features import Feature, Select
from ssdgate.protocol.nvme.formats import LbaFormat
from ssdgate.protocol.nvme.identify import CommandSetLimits, Controller, FormatEntry, Namespace, PowerState
from ssdgate.protocol.nvme.logs import SanitizeLog, SmartLog
from ssdgate.protocol.nvme.ocp import lists_uuid as lists_ocp_uuid
from ssdgate.protocol.nvme.status import Status

__all__ = [
    "ALL_NAMESPACES",
    "Admin",
    "CommandSetLimits",
    "Controller",
    "Feature",
    "FormatEntry",
    "Identify",
    "Io",
    "Layout",
    "LbaFormat",
    "Log",
    "Namespace",
    "NvmeCommand",
    "PowerState",
    "SanitizeLog",
    "Select",
    "SmartLog",
    "Status",
    "deallocate",
    "flush",
    "get_feature",
    "get_log",
    "identify",
    "lists_ocp_uuid",
    "read",
    "set_feature",
    "write",
    "write_zeroes",
    "zero_namespace",
]  # fmt: skip

_INTERNAL = ("commands", "identify", "logs", "ocp", "status")


def __getattr__(name: str) -> ModuleType:
    modules = [module.name for module in pkgutil.iter_modules(_package.__path__)]
    if name not in modules or name in _INTERNAL or name.startswith("_"):
        raise AttributeError(f"module 'ssdgate.nvme' has no attribute {name!r}")
    return importlib.import_module(f"{_package.__name__}.{name}")
