"""Health from NVMe log pages."""

from ssdgate.health.snapshot import Health
from ssdgate.protocol.nvme_logs import DATA_UNIT_BYTES, SmartLog, critical_warnings


def from_smart_log(log: SmartLog) -> Health:
    return Health(
        wear_used_percent=log.percentage_used,
        host_written_bytes=log.data_units_written * DATA_UNIT_BYTES,
        host_read_bytes=log.data_units_read * DATA_UNIT_BYTES,
        media_errors=log.media_errors,
        temperature_c=log.temperature_kelvin - 273 if log.temperature_kelvin else None,
        power_on_hours=log.power_on_hours,
        critical_warnings=tuple(critical_warnings(log.critical_warning)),
    )
