"""Reports of drives that do not exist."""

import json

from ssdgate.health.document import parse
from ssdgate.health.smartctl import from_report

SMART_LOG = {
    "critical_warning": 0,
    "temperature": 310,
    "avail_spare": 98,
    "spare_thresh": 10,
    "percent_used": 3,
    "data_units_read": 2000,
    "data_units_written": 1234567,
    "power_cycles": 12,
    "power_on_hours": 1500,
    "unsafe_shutdowns": 4,
    "media_errors": 0,
    "num_err_log_entries": 900,
    "thm_temp1_trans_count": 2,
    "thm_temp2_trans_count": 1,
}
SAS = {
    "smart_status": {"passed": True},
    "scsi_model_name": "ACME SAS1",
    "temperature": {"current": 30, "drive_trip": 65},
    "scsi_percentage_used_endurance_indicator": 6,
    "scsi_grown_defect_list": 2,
    "scsi_pending_defects": {"count": 1},
    "scsi_error_counter_log": {
        "read": {"total_uncorrected_errors": 3},
        "write": {"total_uncorrected_errors": 1, "gigabytes_processed": "12.345"},
    },
}


def attribute(number, raw=0, value=100, name="Unknown_Attribute", shown=None, **more):
    raw = {"value": raw, "string": shown or str(raw)}
    return {"id": number, "name": name, "value": value, "thresh": 10, "when_failed": "", "raw": raw, **more}


def statistics(*entries):
    """Of (page, offset, value). None is a statistic that the drive marks invalid."""
    pages = [
        {
            "number": page,
            "table": [{"offset": at, "value": value or 0, "flags": {"valid": value is not None}}],
        }
        for page, at, value in entries
    ]
    return {"pages": pages}


def sata(model="ACME S1", *attributes, **more):
    return {
        "smartctl": {"version": [7, 4]},
        "model_name": model,
        "logical_block_size": 512,
        "smart_status": {"passed": True},
        "ata_smart_attributes": {"table": list(attributes)},
        **more,
    }


def nvme(**changes):
    log = SMART_LOG | {"temperature": 37} | changes
    return {"smart_status": {"passed": True}, "nvme_smart_health_information_log": log}


def from_smartctl(text, tables=()):
    return from_report(parse(text), tables).health


def health(report, *tables):
    return from_smartctl(json.dumps(report), tables)
