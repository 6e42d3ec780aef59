"""Decide whether an SSD's firmware may ship.

The public names are here, and in `ssdgate.nvme`, `ssdgate.ata`, `ssdgate.extend` and `ssdgate.testing`.
All else is private.

PYTEST_DONT_REWRITE
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ssdgate.analysis.data_model import DataModel as DataModel
    from ssdgate.analysis.directions import Commands as Commands
    from ssdgate.analysis.mismatch import Mismatch as Mismatch
    from ssdgate.analysis.reading import Reading as Reading
    from ssdgate.analysis.trace import CommandSpan as CommandSpan
    from ssdgate.analysis.trace import Stall as Stall
    from ssdgate.analysis.trace import Temperature as Temperature
    from ssdgate.analysis.trace import Trace as Trace
    from ssdgate.drive.checked import CheckedDrive as CheckedDrive
    from ssdgate.drive.drive import Drive as Drive
    from ssdgate.drive.job import Job as Job
    from ssdgate.drive.power import Power as Power
    from ssdgate.drive.stamps import Stamps as Stamps
    from ssdgate.errors import BenchError as BenchError
    from ssdgate.errors import CommandFailed as CommandFailed
    from ssdgate.errors import DriveFailure as DriveFailure
    from ssdgate.errors import ImageRejected as ImageRejected
    from ssdgate.errors import NotRun as NotRun
    from ssdgate.errors import Unsupported as Unsupported
    from ssdgate.fio.job_files.job import FioJob as FioJob
    from ssdgate.fio.replay import Replay as Replay
    from ssdgate.health.snapshot import Health as Health
    from ssdgate.interfaces.base import Identity as Identity
    from ssdgate.policy.cost import Cost as Cost
    from ssdgate.policy.model import Policy as Policy
    from ssdgate.protocol.commands import Reply as Reply
    from ssdgate.run.details import Record as Record
    from ssdgate.run.flash import Firmware as Firmware
    from ssdgate.run.sequence import CommandSequence as CommandSequence
    from ssdgate.units import show as show
    from ssdgate.verdict.gate import Gate as Gate
    from ssdgate.workload.kinds import Idle as Idle
    from ssdgate.workload.kinds import Jesd219 as Jesd219
    from ssdgate.workload.kinds import RandomMix as RandomMix
    from ssdgate.workload.kinds import RandomRead as RandomRead
    from ssdgate.workload.kinds import RandomWrite as RandomWrite
    from ssdgate.workload.kinds import Region as Region
    from ssdgate.workload.kinds import SequentialMix as SequentialMix
    from ssdgate.workload.kinds import SequentialRead as SequentialRead
    from ssdgate.workload.kinds import SequentialWrite as SequentialWrite
    from ssdgate.workload.kinds import Together as Together
    from ssdgate.workload.kinds import Workload as Workload

# Imported on first use, because the plugin loads this package into every pytest run.
_HOMES = {
    "analysis.data_model": "DataModel",
    "analysis.directions": "Commands",
    "analysis.mismatch": "Mismatch",
    "analysis.reading": "Reading",
    "analysis.trace": "CommandSpan Stall Temperature Trace",
    "drive.checked": "CheckedDrive",
    "drive.drive": "Drive",
    "drive.job": "Job",
    "drive.power": "Power",
    "drive.stamps": "Stamps",
    "errors": "BenchError CommandFailed DriveFailure ImageRejected NotRun Unsupported",
    "fio.job_files.job": "FioJob",
    "fio.replay": "Replay",
    "health.snapshot": "Health",
    "interfaces.base": "Identity",
    "policy.cost": "Cost",
    "policy.model": "Policy",
    "protocol.commands": "Reply",
    "run.details": "Record",
    "run.flash": "Firmware",
    "run.sequence": "CommandSequence",
    "units": "show",
    "verdict.gate": "Gate",
    "workload.kinds": "Idle Jesd219 RandomMix RandomRead RandomWrite Region "
    "SequentialMix SequentialRead SequentialWrite Together Workload",
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names.split())

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"ssdgate.{module}"), name)
        raise AttributeError(f"module 'ssdgate' has no attribute {name!r}")
