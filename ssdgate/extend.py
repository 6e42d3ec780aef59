"""For the authors of suites, power switches and backends. Provisional: release 0.3 may still change it."""

from ssdgate.analysis import stamp, steady
from ssdgate.analysis.directions import PERCENTILES, commands_needed
from ssdgate.analysis.rate_by_lba import rates_by_lba
from ssdgate.analysis.reading import StallReading
from ssdgate.backends.base import Address, Backend
from ssdgate.bench.switches import Switch
from ssdgate.conditions import Condition
from ssdgate.errors import DriveLost, DriveVanished, Refused
from ssdgate.health.counters import bytes_counted
from ssdgate.policy.cost import AssumedDrive, Cost
from ssdgate.policy.keys import (
    Count,
    CountLimit,
    DriveWrites,
    Flag,
    InUnit,
    IopsLimit,
    Keys,
    Number,
    OneOrMore,
    Period,
    RateLimit,
    Share,
    ShareLimit,
    Size,
    Time,
    TimeLimit,
    is_none,
    key,
    read_quantity,
)
from ssdgate.protocol.commands import AtaCommand, BlockRequest
from ssdgate.record.model import RunRecord, TestResult
from ssdgate.report.templates import render
from ssdgate.suite import ComparedAs, RateByLbaPlot, Suite, SustainedPlot
from ssdgate.text import suggest
from ssdgate.units import Unit, show_clock
from ssdgate.workload.load import Progress, ResolvedWorkload, Running

__all__ = [
    "PERCENTILES",
    "Address",
    "AssumedDrive",
    "AtaCommand",
    "Backend",
    "BlockRequest",
    "ComparedAs",
    "Condition",
    "Cost",
    "Count",
    "CountLimit",
    "DriveLost",
    "DriveVanished",
    "DriveWrites",
    "Flag",
    "InUnit",
    "IopsLimit",
    "Keys",
    "Number",
    "OneOrMore",
    "Period",
    "Progress",
    "RateByLbaPlot",
    "RateLimit",
    "Refused",
    "ResolvedWorkload",
    "RunRecord",
    "Running",
    "Share",
    "ShareLimit",
    "Size",
    "StallReading",
    "Suite",
    "SustainedPlot",
    "Switch",
    "TestResult",
    "Time",
    "TimeLimit",
    "Unit",
    "bytes_counted",
    "commands_needed",
    "is_none",
    "key",
    "rates_by_lba",
    "read_quantity",
    "render",
    "show_clock",
    "stamp",
    "steady",
    "suggest",
]
