"""Device Statistics against attributes, in one report and over the readings of a run."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssdgate.health.smartctl import from_report
from tests.health.made_up import attribute, nvme, sata, statistics

REPORTS = Path(__file__).with_name("reports")
INTEL, SECTORS, WEAR, ERRORS, HOURS = "INTEL SSDSC2KB480G8", (1, 0x18), (7, 8), (4, 8), (1, 0x10)


def report(place, statistic, *attributes, model=INTEL, logged=None, **more):
    given = statistics(*([] if statistic is None else [(*place, statistic)]))
    log = {} if logged is None else {"extended": {"count": logged}}
    more |= {"ata_smart_error_log": log, "user_capacity": {"bytes": 480 * 10**9}}
    return sata(model, *attributes, ata_device_statistics=given, **more)


def errors(statistic, count, logged=0):
    return report(ERRORS, statistic, attribute(187, count, name="Reported_Uncorrect"), logged=logged)


def hours(count):
    return attribute(9, count, name="Power_On_Hours")


@pytest.mark.parametrize(
    ("name", "code", "right"),
    [
        ("failed-self-test", 1, {}),
        ("mx500-statistic-wraps", 0, {"host_written_bytes": 15_360_000_000_000}),
        ("old-age-attribute-at-threshold", 0, {"critical_warnings": []}),
        ("pending-filler", 0, {"pending_sectors": None}),
        ("recommended-temperature", 0, {"temperature_c": 43, "temperature_limit_c": 80}),
        ("statistic-all-ones", 0, {"host_written_bytes": None}),
        ("statistic-false-media-errors", 0, {"media_errors": 0}),
        ("statistic-in-gib", 0, {"host_written_bytes": 7_838_315_315_200}),
        ("statistic-stuck-at-zero", 0, {"power_on_hours": 6100, "host_written_bytes": None}),
        ("statistic-wraps-at-2tib", 0, {"host_written_bytes": 10_066_329_600_000}),
        ("wear-255", 0, {"wear_used_percent": 2}),
        (
            "samsung-oem-writes-in-gib",
            0,
            {"host_written_bytes": 22_548_578_304_000, "write_amplification": 1.9},
        ),
        ("sandforce-wear", 0, {"wear_used_percent": 12}),
    ],
)
def test_known_kinds(judge, name, code, right):
    got, said = judge(REPORTS / f"{name}.json")
    assert (got, {field: said[field] for field in right}) == (code, right)
    assert bool(said["findings"]) == (not name.startswith(("samsung", "sandforce")))


@pytest.mark.parametrize(
    ("given", "field", "value", "noted"),
    [
        (
            report(SECTORS, 70_000 * 2**16 % 2**32 + 9, attribute(241, 70_000), model="ACME"),
            "host_written_bytes",
            70_000 * 2**25 + 9 * 512,
            True,
        ),
        (report(SECTORS, 10 * 2**21, attribute(241, 10)), "host_written_bytes", 10 * 2**30, False),
        (report(SECTORS, 10**9, attribute(241, 10**9), hours(900)), "host_written_bytes", 512 * 10**9, False),
        (report(SECTORS, 9 * 10**9, attribute(241, 1000)), "host_written_bytes", None, True),
        (report(SECTORS, 2**48 - 1, attribute(241, 1000)), "host_written_bytes", 1000 * 2**25, True),
        (report(SECTORS, None, attribute(241, 10**7), hours(10)), "host_written_bytes", None, True),
        (report(SECTORS, 0, hours(1)), "host_written_bytes", 0, False),
        (report(SECTORS, 0, hours(900)), "host_written_bytes", None, True),
        (
            report(SECTORS, None, attribute(241, 1000), attribute(243, 10**7)),
            "write_amplification",
            None,
            True,
        ),
        (report(WEAR, 255, attribute(233, value=1)), "wear_used_percent", 255, False),
        (report(WEAR, 255), "wear_used_percent", None, True),
        (report(WEAR, 0, attribute(233, value=60)), "wear_used_percent", 40, True),
        (report(WEAR, 6, attribute(233, value=14)), "wear_used_percent", None, True),
        (report(HOURS, 500, hours(895_294)), "power_on_hours", 500, True),
        (report(HOURS, 500, hours(30_000)), "power_on_hours", 500, False),
        (report(HOURS, 7, hours(17_217)), "power_on_hours", 17_217, True),
        (errors(0, 3), "media_errors", 3, True),
        (errors(3, 0, logged=3), "media_errors", 3, True),
        (errors(3, 0, logged=None), "media_errors", None, True),
        (errors(6_000_000, 2), "media_errors", 2, True),
        (report(ERRORS, 3, logged=0), "media_errors", 3, False),
        (report(ERRORS, 3, firmware_version="SAFM11.2"), "media_errors", None, False),
        (report((3, 0x38), 10**9), "pending_sectors", None, True),
        (nvme(power_on_hours=2**32 - 1), "power_on_hours", None, True),
        (nvme(data_units_written=2**128 - 1), "host_written_bytes", None, True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_report(given, field, value, noted):
    reading = from_report(given)
    assert getattr(reading.health, field) == value
    assert any(remark.field == field for remark in reading.remarks) == noted


@pytest.mark.parametrize(
    ("sensed", "verdict", "limit"),
    [
        ({"current": 75}, "pass", None),
        ({"current": 86, "limit_max": 85}, "fail", 85),
        ({"current": 9}, "pass", 70),
    ],
)
def test_only_the_temperature_limit_fails(sensed, verdict, limit):
    reading = from_report(sata(temperature=sensed | {"op_limit_max": 70}))
    assert (reading.verdict, reading.health.temperature_limit_c) == (verdict, limit)


@pytest.mark.parametrize(
    ("results", "verdict"), [([7], "fail"), ([2, 7], "fail"), ([2], "pass"), ([0, 7], "pass")]
)
def test_self_tests_in_json(results, verdict):
    table = [None, *({"self_test_result": {"value": result}} for result in results)]
    assert from_report(nvme() | {"nvme_self_test_log": {"table": table}}).verdict == verdict
    table = [{"status": {"value": result << 4}} for result in results]
    assert from_report(sata(ata_smart_self_test_log={"standard": {"table": table}})).verdict == verdict


def test_an_absurd_amplification_drops_both_of_its_counts():
    read = from_report(sata("Samsung SSD X", attribute(241, 21_000), attribute(249, 39_900))).health
    assert (read.host_written_bytes, read.media_written_bytes, read.write_amplification) == (None, None, None)


def test_a_users_table_outranks_both(saved):
    rules = 'host_written_bytes = { attribute = 241, unit = "1 MB" }\nignore_statistics = "crc_errors"\n'
    table = saved(f'[[drives]]\nmodel = "INTEL*"\nhas = [241]\nlacks = [1]\n{rules}', "own.toml")
    given = report(SECTORS, 10 * 2**16, attribute(241, 10))
    given["ata_device_statistics"]["pages"] += statistics((6, 0x18, 4))["pages"]
    read = from_report(given, [table]).health
    assert (read.host_written_bytes, read.crc_errors) == (10**7, None)
    given["ata_smart_attributes"]["table"].append(attribute(1))
    assert from_report(given, [table]).health == from_report(given).health != read


def run(field, reports):
    kept = {}
    return [getattr(from_report(each, kept=kept).health, field) for each in reports]


@pytest.mark.parametrize(
    ("counts", "right"),
    [
        ([(0, 0), (1, 0)], [0, 1]),
        ([(0, 0), (0, 1)], [0, 1]),
        ([(0, 0), (1, 0), (1, 1)], [0, 1, 1]),
        ([(0, 5), (1, 5)], [5, 6]),
        ([(2, 2), (0, 0)], [2, 0]),
        ([(40, 0), (90, 0, 50), (99, 1, 50)], [0, 0, 1]),
        ([(40, 0, None), (41, 1, None)], [0, 1]),
    ],
)
def test_a_run_sees_each_real_change_in_errors_and_no_other(counts, right):
    assert run("media_errors", [errors(*each) for each in counts]) == right


@pytest.mark.parametrize(
    ("wear", "right"),
    [
        ([(0, 3), (1, 3)], [3, 3]),
        ([(0, 0), (0, 5)], [0, 5]),
        ([(5, 5), (0, 5)], [5, 0]),
        ([(5, 5), (30, 5)], [5, 30]),
        ([(255, 89), (255, 90)], [89, 90]),
    ],
)
def test_a_run_keeps_its_source_of_wear(wear, right):
    reports = [report(WEAR, statistic, attribute(233, value=100 - used)) for statistic, used in wear]
    assert run("wear_used_percent", reports) == right


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.sampled_from([lambda n: n, lambda n: n % 2**32, lambda _: 0, lambda _: 2**48 - 1, lambda n: n >> 16]),
    st.sampled_from([0, 2**20, 2**32 - 2**18, 2**35]),
    st.lists(st.integers(0, 2**17) | st.integers(0, 2**33), min_size=2, max_size=5),
)
def test_bytes_follow_what_was_written_however_the_statistic_counts(statistic, start, steps):
    sectors = [start + sum(steps[:at]) for at in range(len(steps) + 1)]
    read = run(
        "host_written_bytes", [report(SECTORS, statistic(n), attribute(241, n >> 16)) for n in sectors]
    )
    assert read == sorted(read)
    assert all(0 <= 512 * true - size < 2**25 for true, size in zip(sectors, read, strict=True))
