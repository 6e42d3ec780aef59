"""What a smartctl report settles, and what it does not."""

import copy
import json

import pytest

from ssdgate.health.snapshot import Health
from tests.health.made_up import SAS, attribute, from_smartctl, health, nvme, sata, statistics

MIB_32, GIB = 2**25, 2**30
# Every vendor's attributes at once, so that a wrong choice shows.
MIXED = [
    attribute(169, raw=95),
    attribute(177, value=99),
    attribute(202, value=96),
    attribute(231, raw=94),
    attribute(233, value=98, name="Media_Wearout_Indicator"),
    attribute(241, raw=1000, name="Total_LBAs_Written"),
    attribute(245, value=97),
    attribute(246, raw=7000),
]


@pytest.mark.parametrize(
    ("model", "family", "wear", "counts", "unit"),
    [
        ("Samsung SSD 870 QVO 8TB", None, 1, 1000, 512),
        ("SAMSUNG MZ7KH960HAJR-00005", None, 1, 1000, 512),
        ("INTEL SSDSC2BA400G3", None, 2, 1000, MIB_32),
        ("SSDSC2KG960G8R", None, 3, 1000, MIB_32),
        ("Micron_5400_MTFDDAK960TGA", None, 4, 7000, 512),
        ("CT4000MX500SSD1", None, 4, 7000, 512),
        ("CT240BX200SSD1", None, 5, 1000, MIB_32),
        ("TS256GSSD370S", None, 5, 1000, MIB_32),
        ("KINGSTON SKC600512G", None, 5, 1000, MIB_32),
        ("KINGSTON  SA400S37480G", None, 6, 1000, GIB),
        ("SATA SSD", "Phison Driven OEM SSDs", 6, 1000, GIB),
    ],
)
def test_model_or_family_chooses_the_attributes(model, family, wear, counts, unit):
    read = health(sata(model, *MIXED, model_family=family))
    assert read.wear_used_percent == wear
    assert (read.host_written_bytes, read.counter_unit_bytes) == (counts * unit, unit)


@pytest.mark.parametrize(
    "model", ["ACME S1", "SAMSUNG HD103SJ", "KINGSTON SV200S3128G", "CRUCIAL_CT64M225", None]
)
def test_nothing_is_guessed_for_other_models(model):
    assert health(sata(model, *MIXED, endurance_used={"current_percent": 2})) == Health(critical_warnings=())


def test_common_attributes_count_where_the_name_agrees():
    agreeing = [
        attribute(5, 0x2_0008, name="Reallocated_Sector_Ct", shown="8 (0 2)"),
        attribute(187, 2, name="Reported_Uncorrect"),
        attribute(197, 3, name="Current_Pending_Sector"),
        attribute(199, 4, name="UDMA_CRC_Error_Count"),
        attribute(1, 999, name="Raw_Read_Error_Rate"),
    ]
    assert health(sata("ACME S1", *agreeing)) == Health(
        reallocated_sectors=8, media_errors=2, pending_sectors=3, crc_errors=4, critical_warnings=()
    )
    others = [each | {"name": "Host_Writes_GiB"} for each in agreeing]
    assert health(sata("ACME S1", *others)) == Health(critical_warnings=())


def test_an_attribute_that_flaps_feeds_no_counter():
    pending = attribute(197, 1, name="Current_Pending_ECC_Cnt")
    assert health(sata("CT500MX500SSD1", pending)).pending_sectors is None
    assert health(sata("Crucial_CT525MX300SSD1", pending)).pending_sectors == 1


def test_valid_statistics_come_before_attributes():
    given = statistics((1, 0x18, 8_192_005), (7, 8, None), (5, 8, -4), (5, 0x58, 70), (6, 0x18, 9))
    read = health(sata("INTEL SSDSC2BA400G3", *MIXED, ata_device_statistics=given, logical_block_size=4096))
    assert (read.host_written_bytes, read.counter_unit_bytes) == (8_192_005 * 4096, 4096)
    assert (read.wear_used_percent, read.crc_errors) == (2, 9)
    assert (read.temperature_c, read.temperature_limit_c) == (-4, 70)


def test_a_statistic_that_restates_a_coarse_counter_keeps_its_step():
    given = statistics((1, 0x18, 1000 * MIB_32 // 512))
    report = sata("INTEL SSDSC2BA400G3", *MIXED, ata_device_statistics=given)
    assert health(report).counter_unit_bytes == MIB_32


def test_the_rest_of_a_sata_report():
    report = sata(
        "INTEL SSDSC2KB480G8",
        attribute(174, 6),
        attribute(232, value=9, when_failed="now"),
        attribute(233, value=253, when_failed="past"),
        attribute(234, 50 << 32 | 7, name="Thermal_Throttle_Status", shown="50/7"),
        attribute(241, 10),
        attribute(243, 25),
        smart_status={"passed": False},
        ata_smart_error_log={"summary": {"count": 11}},
        temperature={"current": 0},
        power_on_time={"hours": 20},
        power_cycle_count=8,
    )
    assert health(report) == Health(
        host_written_bytes=10 * MIB_32,
        power_on_hours=20,
        critical_warnings=("attribute 232 at its threshold", "SMART status failed"),
        spare_percent=9,
        spare_threshold_percent=10,
        throttle_events=7,
        unsafe_shutdowns=6,
        power_cycles=8,
        error_log_entries=11,
        media_written_bytes=25 * MIB_32,
        write_amplification=2.5,
        counter_unit_bytes=MIB_32,
    )


def test_write_amplification_from_pages():
    assert health(sata("CT500MX500SSD1", attribute(247, 100), attribute(248, 50))).write_amplification == 1.5


def test_sas():
    assert health(SAS) == Health(
        wear_used_percent=6,
        media_errors=4,
        temperature_c=30,
        critical_warnings=(),
        reallocated_sectors=2,
        pending_sectors=1,
        temperature_limit_c=65,
    )


def test_nvme():
    read = health(nvme(critical_warning=8) | {"temperature": {"op_limit_max": 80}})
    assert (read.temperature_c, read.temperature_limit_c) == (37, 80)
    assert (read.critical_warnings, read.host_written_bytes) == (("read-only",), 1234567 * 512_000)


def test_every_truncation_is_refused():
    text = json.dumps(sata("ACME S1", attribute(5)), indent=1)
    for cut in range(1, len(text)):
        with pytest.raises(ValueError, match=r"truncated"):
            from_smartctl(text[:cut])
        with pytest.raises(ValueError, match=r"^it"):
            from_smartctl(text[cut:])


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize(
    "report",
    [
        sata(
            "INTEL SSDSC2BA400G3", *MIXED[4:6], attribute(243, 1), ata_device_statistics=statistics((7, 8, 1))
        ),
        nvme(),
        SAS,
        {"smartctl": {"messages": [{"string": "no"}]}, "smart_support": {"available": False}},
    ],
)
def test_garbage_anywhere_gives_health_or_value_error(report):
    report, refused = copy.deepcopy(report), 0
    for node, key in places(report):
        kept = node[key]
        for garbage in (
            None,
            True,
            -1,
            0,
            1.5,
            float("inf"),
            10**400,
            "x",
            "9" * 5000,
            [],
            [[]],
            {},
            {"lo": []},
        ):
            node[key] = garbage
            try:
                assert isinstance(health(report), Health)
            except ValueError:
                refused += 1
        node[key] = kept
    assert refused
