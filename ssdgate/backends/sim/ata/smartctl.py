"""What `smartctl --json` would print of a simulated SATA drive."""

import json

from ssdgate.backends.sim.ata import pages
from ssdgate.backends.sim.counters import TEMPERATURE_LIMIT_C
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.profiles import MODEL
from ssdgate.backends.sim.spec import BLOCK_SIZE


def _attribute(number: int, name: str, raw: int) -> dict[str, object]:
    return {
        "id": number,
        "name": name,
        "value": 100,
        "worst": 100,
        "thresh": pages.threshold(number),
        "when_failed": "now" if pages.threshold(number) else "",
        "flags": {"value": 0x32, "string": "-O--CK ", "prefailure": False, "updated_online": True},
        "raw": {"value": raw, "string": str(raw)},
    }


def _statistics_page(number: int, title: str, rows: dict[int, tuple[str, int, int]]) -> dict[str, object]:
    flags = {"value": 0xC0, "string": "V--- ", "valid": True, "normalized": False}
    table = [
        {"offset": offset, "name": name, "size": size, "value": value, "flags": flags}
        for offset, (name, size, value) in rows.items()
    ]
    return {"number": number, "name": title, "revision": 1, "table": table}


def report(device: Device, node: str) -> str:
    counters = device.counters
    attributes = [_attribute(number, *rest) for number, rest in pages.attributes(device).items()]
    statistics = [_statistics_page(number, *rest) for number, rest in pages.statistics(device).items()]
    exit_status = counters.unreliable << 3 | bool(counters.error_count) << 6
    exit_status |= any(each["when_failed"] for each in attributes) << 5
    output = {
        "json_format_version": [1, 0],
        "smartctl": {"version": [7, 4], "build_info": "(simulated)", "exit_status": exit_status},
        "device": {"name": node, "info_name": f"{node} [SAT]", "type": "sat", "protocol": "ATA"},
        "model_name": MODEL,
        "serial_number": device.spec.serial,
        "firmware_version": device.profile.revision,
        "user_capacity": {"blocks": device.spec.blocks, "bytes": device.spec.capacity},
        "logical_block_size": BLOCK_SIZE,
        "rotation_rate": 0,
        "smart_support": {"available": True, "enabled": True},
        "smart_status": {"passed": not counters.unreliable},
        "ata_smart_attributes": {"revision": 1, "table": attributes},
        "power_on_time": {"hours": device.power_on_hours},
        "power_cycle_count": counters.power_cycles,
        "temperature": {
            "current": counters.temperature_c,
            "op_limit_max": pages.advised_temperature_c(device),
            "limit_max": TEMPERATURE_LIMIT_C,
        },
        "ata_device_statistics": {"pages": statistics},
        "ata_smart_error_log": {"extended": {"revision": 1, "count": min(counters.error_count, 0xFFFF)}},
    }
    return json.dumps(output, indent=2)
