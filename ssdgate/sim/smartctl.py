"""What `smartctl --json` would print of a simulated SATA drive."""

import json

from ssdgate.sim.device import Device
from ssdgate.sim.profiles import MODEL
from ssdgate.sim.spec import BLOCK_SIZE


def _attribute(number: int, name: str, raw: int) -> dict[str, object]:
    return {
        "id": number,
        "name": name,
        "value": 100,
        "worst": 100,
        "thresh": 0,
        "when_failed": "",
        "flags": {"value": 0x32, "string": "-O--CK ", "prefailure": False, "updated_online": True},
        "raw": {"value": raw, "string": str(raw)},
    }


def _statistics_page(number: int, title: str, *rows: tuple[str, int, int]) -> dict[str, object]:
    """Rows of (name, size, value), one for every eight bytes."""
    flags = {"value": 0xC0, "string": "V--- ", "valid": True, "normalized": False}
    table = [
        {"offset": 8 * position, "name": name, "size": size, "value": value, "flags": flags}
        for position, (name, size, value) in enumerate(rows, start=1)
    ]
    return {"number": number, "name": title, "revision": 1, "table": table}


def report(device: Device, node: str) -> str:
    counters = device.counters
    attributes = [
        _attribute(5, "Reallocated_Sector_Ct", 0),
        _attribute(9, "Power_On_Hours", device.power_on_hours),
        _attribute(12, "Power_Cycle_Count", counters.power_cycles),
        _attribute(187, "Reported_Uncorrect", counters.media_errors),
        _attribute(197, "Current_Pending_Sector", 0),
        _attribute(199, "UDMA_CRC_Error_Count", 0),
    ]
    general = _statistics_page(
        1,
        "General Statistics",
        ("Lifetime Power-On Resets", 4, counters.power_cycles),
        ("Power-on Hours", 4, device.power_on_hours),
        ("Logical Sectors Written", 6, counters.written_bytes // BLOCK_SIZE),
        ("Number of Write Commands", 6, counters.writes),
        ("Logical Sectors Read", 6, counters.read_bytes // BLOCK_SIZE),
        ("Number of Read Commands", 6, counters.reads),
    )
    errors = _statistics_page(
        4,
        "General Errors Statistics",
        ("Number of Reported Uncorrectable Errors", 4, counters.media_errors),
        ("Resets Between Cmd Acceptance and Completion", 4, 0),
    )
    wear = _statistics_page(
        7, "Solid State Device Statistics", ("Percentage Used Endurance Indicator", 1, device.wear_percent)
    )
    output = {
        "json_format_version": [1, 0],
        "smartctl": {"version": [7, 4], "build_info": "(simulated)", "exit_status": 0},
        "device": {"name": node, "info_name": f"{node} [SAT]", "type": "sat", "protocol": "ATA"},
        "model_name": MODEL,
        "serial_number": device.spec.serial,
        "firmware_version": device.profile.revision,
        "user_capacity": {"blocks": device.spec.blocks, "bytes": device.spec.capacity},
        "logical_block_size": BLOCK_SIZE,
        "rotation_rate": 0,
        "smart_support": {"available": True, "enabled": True},
        "smart_status": {"passed": True},
        "ata_smart_attributes": {"revision": 1, "table": attributes},
        "power_on_time": {"hours": device.power_on_hours},
        "power_cycle_count": counters.power_cycles,
        "temperature": {"current": counters.temperature_c},
        "ata_device_statistics": {"pages": [general, errors, wear]},
    }
    return json.dumps(output, indent=2)
