"""How a run made its loads."""

from ssdgate.record.model import RunRecord


def loads_made(record: RunRecord) -> dict[str, object]:
    """As keys of the policy's `host` table. Empty if the run has made none."""
    if "host" not in record.policy:  # release 0.1
        return {"engine": "libaio", "jobs": 1, "refill_buffers": True}
    loads = [each.load for test in record.tests for each in test.workloads]
    loads = [load for load in loads if not (load.get("files") or load.get("flush_every"))]
    hosts = [(load["host"], load.get("jobs")) for load in loads if isinstance(load.get("host"), dict)]
    if not hosts:
        return {}
    split = (
        host["jobs"] for host, stated in hosts if isinstance(host.get("jobs"), int) and host["jobs"] != stated
    )
    return {name: hosts[0][0].get(name) for name in ("engine", "refill_buffers")} | {
        "jobs": max(split, default=1)
    }
