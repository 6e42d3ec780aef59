import math

import pytest

from ssdgate import units
from ssdgate.errors import Refused


@pytest.mark.parametrize(
    ("written", "unit", "value"),
    [
        *(("500 ms", "s", 0.5), ("20s", "s", 20), ("1.5 min", "s", 90), ("2 h", "s", 7200), (3, "s", 3)),
        *(("70 µs", "s", 70e-6), (" 1\u00a0s ", "s", 1), ("0", "s", 0), ("1e3 ms", "s", 1)),
        *(("4 KiB", "B", 4096), ("4k", "B", 4096), ("4 kB", "B", 4000), ("20 GB", "B", 20e9)),
        *(("500 MB/s", "B/s", 5e8), ("5k", "IOPS", 5000), ("1_000 IOPS", "IOPS", 1000)),
        *(("0,5 s", "s", 0.5), ("0,250 s", "s", 0.25), ("12,5%", "fraction", 0.125), ("1.500 s", "s", 1.5)),
        *(("20\u202f000", "IOPS", 20e3), ("1'000", "IOPS", 1000), ("1,000,000 IOPS", "IOPS", 1e6)),
        *(("1,024.5 ms", "s", 1.0245), ("1.024,5 ms", "s", 1.0245), ("1.500k", "IOPS", 1500)),
        *(("7 %", "fraction", 0.07), (0.25, "fraction", 0.25), ("70 °C", "C", 70)),
    ],
)
def test_parse(written, unit, value):
    assert units.parse(written, unit) == value


@pytest.mark.parametrize(
    "written",
    ["", "500", "5 GB", "5 m", "-1 s", -1, "fast", "1 s 2", True, None, ["1 s"], math.nan, math.inf],
)
def test_what_is_not_a_time_is_refused_with_an_example(written):
    with pytest.raises(Refused, match=r'is not a time\. Write it like "500 ms"'):
        units.parse(written, "s")


@pytest.mark.parametrize("written", ["1,500 s", "1,000 ms"])
def test_a_comma_before_three_digits_is_never_guessed(written):
    with pytest.raises(Refused, match="decimal point"):
        units.seconds(written)


@pytest.mark.parametrize(
    ("written", "unit", "cause"),
    [
        *(("5.000", "IOPS", "5000 or 5"), ("5.000 IOPS", "IOPS", "5000 or 5"), ("6 Gb/s", "B/s", "bits")),
        *(("1 5 s", "s", "not a time"), ("1,00,0", "IOPS", "not a number"), ("1.2.3", "", "not a plain")),
    ],
)
def test_what_has_two_readings_or_none_is_refused(written, unit, cause):
    with pytest.raises(Refused, match=cause):
        units.parse(written, unit)


def test_a_percentage_is_a_size_only_of_a_whole():
    assert units.size("25 %", of=1000) == 250
    with pytest.raises(Refused, match="not a size"):
        units.size("25 %")


def test_unit_of():
    written = ["5 ms", "4 KiB", "1 MB/s", "10 IOPS", "5 %", "70 C", 0.5]
    assert [units.unit_of(each) for each in written] == ["s", "B", "B/s", "IOPS", "fraction", "C", ""]
    for unclear in ("5m", "5 furlongs", "soon"):
        with pytest.raises(Refused, match="no clear unit"):
            units.unit_of(unclear)


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        *((3.5, "s", "3.50 s"), (0.5, "s", "500 ms"), (70e-6, "s", "70.0 us"), (0, "s", "0 s")),
        *((36000, "s", "10.0 h"), (256e9, "B", "256 GB"), (512, "B", "512 B"), (5e8, "B/s", "500 MB/s")),
        *((1000, "IOPS", "1,000 IOPS"), (0.85, "fraction", "85 %"), (0.5, "", "0.5")),
        *((None, "s", "not measured"), (math.nan, "IOPS", "not measured")),
    ],
)
def test_show(value, unit, shown):
    assert units.show(value, unit) == shown


def test_show_clock():
    assert [units.show_clock(each) for each in (0, 59.6, 3723)] == ["0:00:00", "0:01:00", "1:02:03"]
