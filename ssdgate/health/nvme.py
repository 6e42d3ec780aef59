"""Health from NVMe log pages."""

from ssdgate.health.snapshot import Health
from ssdgate.protocol.nvme.logs import DATA_UNIT_BYTES, SmartLog, critical_warnings


def from_smart_log(log: SmartLog, ocp: dict[str, int] | None = None, warning_kelvin: int = 0) -> Health:
    ocp = ocp or {}
    media_bytes, detected = ocp.get("media_written_bytes"), ocp.get("end_to_end_detected")
    host_bytes = log.data_units_written * DATA_UNIT_BYTES
    return Health(
        wear_used_percent=log.percentage_used,
        host_written_bytes=host_bytes,
        host_read_bytes=log.data_units_read * DATA_UNIT_BYTES,
        media_errors=log.media_errors,
        temperature_c=log.temperature_kelvin - 273 if log.temperature_kelvin else None,
        power_on_hours=log.power_on_hours,
        critical_warnings=tuple(critical_warnings(log.critical_warning)),
        spare_percent=log.spare_percent,
        spare_threshold_percent=log.spare_threshold_percent,
        temperature_limit_c=warning_kelvin - 273 if warning_kelvin else None,
        throttle_events=log.throttle_transitions,
        unsafe_shutdowns=log.unsafe_shutdowns,
        power_cycles=log.power_cycles,
        error_log_entries=log.error_log_entries,
        media_written_bytes=media_bytes,
        write_amplification=media_bytes / host_bytes if media_bytes and host_bytes else None,
        counter_unit_bytes=DATA_UNIT_BYTES,
        incomplete_shutdowns=ocp.get("incomplete_shutdowns"),
        uncorrectable_reads=ocp.get("uncorrectable_reads"),
        end_to_end_errors=detected and max(0, detected - ocp.get("end_to_end_corrected", 0)),
    )
