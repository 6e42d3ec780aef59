"""A small, right file of each kind, and what reads it."""

import json
from pathlib import Path

from ssdgate import FioJob, Region
from ssdgate.bench.file import read_bench
from ssdgate.health import saved_reports as files
from ssdgate.health import vendors
from ssdgate.policy.load import load

POLICY = """extends = "datacenter"
[custom.boot]
max_read = "20 ms"
[[waiver]]
model = "ACME*"
check = "stalls.max_stall"
reason = "bug 412 à revoir"
[consistency]
spare = ["0 %", "12.5 %"]
max_stall = "0.25 s"
min_iops = 8000
"""
BENCH = """labels = { lot = "7A é" }
[hosts.rack1]
ssh = "root@rack1.example"
[[drive]]
serial = "S1"
host = "rack1"
power_off = "pdu 3 off"
power_on = ["pdu", "3", "on"]
[drive.labels]
slot = 12
"""
TABLE = """[[drives]]
model = "ACME S1*"
host_written_bytes = { attribute = 241, unit = "32 MiB" }
[drives.media_errors]
attribute = 187
"""
JOB = """[global]
ioengine=libaio
time_based
runtime=30s
[writer]
rw=randwrite
bssplit=4k/80:64k/20
size=50%
iodepth=32
"""
SMARTCTL_ATA = {
    "smartctl": {"messages": [{"string": "note"}]},
    "model_name": "Samsung SSD 860 EVO",
    "logical_block_size": 512,
    "smart_status": {"passed": True},
    "temperature": {"current": 30},
    "ata_smart_attributes": {
        "table": [
            {"id": number, "name": "x", "value": 99, "thresh": 10, "raw": {"value": 7, "string": "7"}}
            for number in (177, 241)
        ]
    },
    "ata_device_statistics": {"pages": [{"number": 1, "table": [{"offset": 24, "value": 9}]}]},
}
NVME_CLI = {"critical_warning": 0, "temperature": 300, "media_errors": "0", "data_units_written": "1,024"}
SMARTCTL_NVME = {"smartctl": {}, "nvme_smart_health_information_log": NVME_CLI}


def _policy(path: Path) -> object:
    return load(str(path)).model_dump(exclude={"name"})


def _table(path: Path) -> object:
    vendors._entries.cache_clear()
    return vendors.load([path])[0]


def _job(path: Path) -> object:
    return FioJob(path).resolve(Region(0, 2**21, 512), 7, open_ended=False).fio_job


KINDS = {
    "policy": (POLICY, _policy),
    "bench": (BENCH, read_bench),
    "table": (TABLE, _table),
    "job": (JOB, _job),
    "smartctl": (json.dumps(SMARTCTL_ATA, indent=1) + "\n", files.read),
}


def read(kind: str, folder: Path, content: str | bytes) -> object:
    path = folder / "mon fichier é.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogatepass"))
    return KINDS[kind][1](path)
