"""The text of smartctl and nvme-cli, as people paste it."""

import json
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssdgate.health.saved_reports import from_text
from ssdgate.health.snapshot import Health
from ssdgate.health.text.lines import MAX_LINES
from tests.health.made_up import SAS, health, nvme

SATA, SATA_X, NVME, NVME_CLI = (
    (Path(__file__).with_name("reports") / f"{name}.txt").read_text()
    for name in ("sata", "sata-x", "nvme", "nvme-cli")
)
ALL = pytest.mark.parametrize(
    "text", [SATA + "\n", SATA_X, NVME, NVME_CLI], ids=["a", "x", "nvme", "nvme-cli"]
)
NVME_TESTS = """
Self-test Log (NVMe Log 0x06)
Self-test status: No self-test in progress
Num  Test_Description  Status                       Power_on_Hours  Failing_LBA  NSID Seg SCT Code
 0   Extended          {:33}       120            -     -   -   -    -
"""
PASTES = {
    "quoted": lambda text: re.sub(r"(?m)^", "> > ", text),
    "indented": lambda text: re.sub(r"(?m)^", "\t  ", text),
    "collapsed": lambda text: re.sub(r"[ \t]+", " ", text),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "fenced": lambda text: f"```console\n$ sudo smartctl -x /dev/sda\n{text}```\n",
    "forum": lambda text: f"[code]{text}[/code]\n",
    "log": lambda text: re.sub(r"(?m)^", "2026-03-01T10:00:00.123Z ", text),
    "syslog": lambda text: "".join(
        f"Dec 30 07:00:{at // 9:02} lab3 smart[{at}]: {line}\n" for at, line in enumerate(text.splitlines())
    ),
    "pdsh": lambda text: re.sub(r"(?m)^(?=[\s\S])", "node03: ", text),
    "arrows": lambda text: re.sub(r"(?m)^(?=187 |# 1|[Mm]edia)", "--> ", text),
    "tags": lambda text: re.sub(r"(?m)^(?:187 |[Mm]edia).*", r"[b][color=red]\g<0>[/color][/b]", text),
    "ticket": lambda text: f"Temperature: hot {{}}\nPower cycles: a few\n{text}\nThanks,\n2 of them died.\n",
    "wrapped": lambda text: re.sub(r"(?m)^(.{60,76}) +(?=\S)", "\\1\n", text),
    "quoted again": lambda text: text + re.sub(r"(?m)^", "> ", text),
}


def notes(reading):
    return " ".join(finding.text for finding in reading.findings)


def test_the_right_values():
    assert from_text(SATA_X).health == Health(
        wear_used_percent=10,
        host_written_bytes=15_360_000_000_000,
        media_errors=0,
        temperature_c=36,
        power_on_hours=9000,
        critical_warnings=(),
        reallocated_sectors=2,
        crc_errors=0,
        temperature_limit_c=85,
        power_cycles=25,
        error_log_entries=0,
        counter_unit_bytes=512,
    )
    assert "not be whole" not in notes(from_text(SATA_X))
    for text, right in [
        (SATA, ("fail", 3, 10_240_000_000_000, 12)),
        (NVME, ("pass", 4, 15_360_000_000_000, 0)),
        (NVME_CLI, ("pass", 4, 15_360_000_000_000, 0)),
    ]:
        read = (reading := from_text(text)).health
        assert (reading.verdict, read.wear_used_percent, read.host_written_bytes, read.media_errors) == right


@ALL
@pytest.mark.parametrize("paste", PASTES)
def test_a_paste_reads_the_same(text, paste):
    pasted, plain = from_text(PASTES[paste](text)), from_text(text)
    assert (pasted.health, pasted.verdict, pasted.model) == (plain.health, plain.verdict, plain.model)


@pytest.mark.parametrize("mark", [".", " ", "\u202f", "'", "\u2019", ""])
def test_thousands_in_any_locale(mark):
    text = NVME.replace("30,000,000 [15.3", f"30{mark}000{mark}000 [15,3")
    assert from_text(text).health.host_written_bytes == 15_360_000_000_000


@pytest.mark.parametrize(
    ("shown", "degrees"),
    [
        *((shown, 35) for shown in ("35 C", "35°C (308 Kelvin)", "95 °F (308 K)", "35 °C (308 K, 95 °F)")),
        *((shown, 35) for shown in ("95 °F", "35 Â°C", "35 Celsius")),
        *((shown, None) for shown in ("-", "-273 °C (0 K)", "4294967023 C")),
    ],
)
def test_temperatures_of_nvme_cli(shown, degrees):
    assert from_text(NVME_CLI.replace("35 °C (308 K)", shown)).health.temperature_c == degrees


def test_the_bits_of_nvme_cli():
    bits = ": 0x4\n      Available Spare[0]             : 0\n      NVM subsystem Reliability[2]   : 1\n"
    reading = from_text(NVME_CLI.replace(": 0\n", bits, 1))
    assert (reading.verdict, reading.health.spare_percent) == ("fail", 100)


@pytest.mark.parametrize(
    ("row", "field", "value"),
    [
        ("9 Power_On_Minutes 0x0032 100 100 000 Old_age Always - 12h+03m", "power_on_hours", 12),
        ("9 Power_On_Hours_and_Msec -O--CK 000 000 000 - 71h+56m+06.940s", "power_on_hours", 71),
        ("9 Power_On_Hours -O--CK 000 000 000 - 33200 (10 26 0)", "power_on_hours", 33200),
        ("194 Temperature_Celsius -O---K --- --- --- - 31 (Min/Max -2/45)", "temperature_c", 31),
        ("234 Thermal_Throttle -O--CK+ 100 100 000 - 50/123", "throttle_events", 123),
        ("199 CRC_Error_Count -O--CK 100 100 000 Past 0x00000000001f", "crc_errors", 31),
        ("0xc7 CRC_Error_Count -O--CK 100 100 000 - 7 <-- the cable?", "crc_errors", 7),
    ],
)
def test_raw_values(row, field, value):
    text = f"Device Model: INTEL SSDSC2KB480G8\nID# ATTRIBUTE_NAME\n{row}\n\n"
    assert getattr(from_text(text).health, field) == value


def test_a_row_behind_a_word_is_not_skipped():
    with pytest.raises(ValueError, match="damaged"):
        from_text(re.sub(r"(?m)^187 ", "BAD 187 ", SATA))


def test_two_hosts_under_pdsh_are_two_reports():
    first, second = (re.sub(r"(?m)^", f"{host}: ", text) for host, text in (("a", SATA), ("b", NVME)))
    with pytest.raises(ValueError, match="more than one report"):
        from_text(f"{first}\n{second}")


@pytest.mark.parametrize(("result", "verdict"), [("0x7", "fail"), ("0", "pass"), ("0x1", "pass")])
def test_the_self_test_log_of_nvme_cli(result, verdict):
    log = "".join(
        f"Self Test Result[{at}]:\n  Operation Result : {it}\n" for at, it in enumerate((result, "0xf"))
    )
    assert from_text(NVME_CLI + log).verdict == verdict


def test_a_self_test_log_alone():
    assert from_text("# 1  Extended offline    Completed: read failure   90%  812  4096\n").verdict == "fail"


def test_a_statistic_that_gives_the_highest_temperature():
    row = "194 Temperature_Celsius -O---K 027 051 --- - 27 (Min/Max 18/51)"
    reading = from_text(f"ID# ATTRIBUTE_NAME\n{row}\n\n0x05 0x008 1 51 --- Current Temperature\n")
    assert reading.health.temperature_c == 27


def test_the_statistics_of_smartctl_6():
    text = "Sector Size: 512 bytes\nsmartctl 6.2\n  1  0x018  6  2000  Logical Sectors Written\n"
    read = from_text(text + "  7  0x008  1  3~ Percentage Used Endurance Indicator\n").health
    assert (read.host_written_bytes, read.wear_used_percent) == (1_024_000, 3)


def test_json_under_a_banner_or_in_a_mail():
    text = json.dumps(nvme(), indent=1).replace("{", '{"smartctl": {},', 1)
    assert from_text(f"smartctl 7.4 says:\n{text}") == from_text(PASTES["quoted"](text)) == from_text(text)


@pytest.mark.parametrize("indent", [None, 2])
@ALL
def test_json_that_holds_the_text_too(text, indent):
    """As `smartctl --json=o` writes it."""
    with_text = nvme() | {"smartctl": {"output": text.splitlines()}}
    assert from_text(json.dumps(with_text, indent=indent)) == from_text(json.dumps(nvme()))


def test_sas_reads_like_its_json():
    text = """SMART Health Status: OK
        Percentage used endurance indicator: 6%
        Current Drive Temperature:     30 C
        Drive Trip Temperature:        65 C
        Elements in grown defect list: 2
        read:   0   5   0   5   5   100.250   3
        write:  0   0   0   0   0    12,345   1
          Pending defect count:1 Pending Defect, LBA and accumulated_power_on_hours follow
        # 1  Background short  Failed in segment -->   3   120   - [0x1 0x5d 0x1]
    """
    assert from_text(text).health == health(SAS)
    assert "latest self-test failed" in notes(from_text(text))


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (SATA_X.replace("Completed without error", "Completed: read failure"), "fail"),
        (SATA_X.replace("Completed without error", "Interrupted (host reset)"), "pass"),
        (SATA_X.replace("Aborted by host", "Completed: read failure"), "pass"),
        (SATA_X.replace("(   0)", "( 121)"), "fail"),
        (SATA_X.replace("(   0)", "(  33)"), "pass"),
        (SATA_X.replace("PASSED", "FAILED!"), "fail"),
        (SATA_X.replace("001    -", "001    NOW"), "pass"),
        (SATA_X.replace("----CK   090   090   001    -", "P---CK   001   001   001    NOW"), "fail"),
        (NVME + NVME_TESTS.format("Completed: failed segments"), "fail"),
        (NVME + NVME_TESTS.format("Aborted: Controller Reset"), "pass"),
        ("SMART overall-health self-assessment test result: PASSED\n", "pass"),
        (re.sub("ID#.*\n", "", SATA_X), "inconclusive"),
        (re.sub("187 .*", "[...]", SATA_X), "inconclusive"),
        (NVME.replace("Media and Data Integrity Errors:    0\n", ""), "inconclusive"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_verdict(text, verdict):
    assert from_text(text).verdict == verdict


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SATA + SATA_X, "more than one report"),
        (NVME + NVME.replace("4%", "5%"), "more than one report"),
        (NVME_CLI + SATA, "more than one report"),
        (SATA + SATA[SATA.index("177") :].replace(" 12\n", " 0\n"), "more than one report"),
        (SATA + '{"json_format_version": [1, 0]}', "more than one report"),
        (f"# smartctl -i /dev/sda\nsmartctl 7.4\n# smartctl -A /dev/sdb\n{SATA}", "more than one report"),
        (SATA.replace("-       12", "-"), "line 15 is damaged"),
        (NVME.replace("30,000,000 [15.3 TB]", "15.3 TB"), "line 15 is damaged"),
        ("smartctl 7.4\nSmartctl open device: /dev/sda failed: Permission denied\n", "Permission denied"),
        ("smartctl 7.4\nSMART support is: Disabled\n", "switched off"),
        ("Dear team,\nthe drive is slow.\n", "no text of smartctl"),
        ("\n" * (MAX_LINES + 1) + SATA, "more than 50,000 lines"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_refusals(text, cause):
    with pytest.raises(ValueError, match=cause):
        from_text(text)


@pytest.mark.parametrize(
    "text",
    [
        SATA_X.replace("000    -    0\n194", "000    -    10\n194"),
        SATA_X.replace("Completed without error", "Completed: read failure"),
        SATA_X.replace("Completed without error", "Completed: read failure").replace("Rd look-ahead", "APM"),
        NVME.replace("Errors:    0", "Errors:    10"),
    ],
    ids=["attribute", "self-test", "self-test of -a", "nvme"],
)
def test_no_cut_of_a_failing_report_passes_in_silence(text):
    assert from_text(text).verdict == "fail"
    for cut in range(0, len(text), 7):
        with suppress(ValueError):
            reading = from_text(text[:cut])
            assert reading.verdict != "pass" or "not be whole" in notes(reading), text[:cut]


@ALL
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(data=st.data())
def test_spoilt_text_is_read_or_refused(text, data):
    pieces = st.sampled_from(["9" * 30, "-1", "\n", " ", "0x", "\u0663", "/", "(", ":", ",000", "> " * 300])
    for _ in range(data.draw(st.integers(1, 4))):
        at, length = data.draw(st.integers(0, len(text))), data.draw(st.sampled_from([0, 1, 3, 80]))
        text = text[:at] + data.draw(pieces | st.text(max_size=3)) + text[at + length :]
    try:
        verdict = from_text(text).verdict
    except ValueError as error:
        verdict = "refused" if str(error).startswith(("it ", "its ")) else repr(error)
    assert verdict in ("pass", "fail", "inconclusive", "refused")
