"""The CPUs that are near a drive."""

import os
from pathlib import Path

from ssdgate.backends.linux.sysfs import attribute

_CPUS = Path("/sys/devices/system/cpu")


def cores_near(device: Path) -> list[int]:
    """One thread of each core of its NUMA node, among those that this process may use."""
    nodes = (attribute(folder / "numa_node") for folder in device.resolve().parents)
    node, allowed = next(filter(None, nodes), "-1"), sorted(os.sched_getaffinity(0))
    near = [cpu for cpu in allowed if (_CPUS / f"cpu{cpu}/node{node}").exists()] or allowed
    cores = {
        attribute(_CPUS / f"cpu{cpu}/topology/thread_siblings_list") or cpu: cpu for cpu in reversed(near)
    }
    return sorted(cores.values())
