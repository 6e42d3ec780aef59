"""Users' own vendor tables."""

import re
from pathlib import Path

import pytest

from ssdgate.errors import Refused
from ssdgate.health import vendors
from tests.health.made_up import attribute, health, sata, statistics

ENTRY = '[[drives]]\nmodel = "ACME*"\n'


def test_the_example_in_the_manual(judge, saved):
    manual = (Path(__file__).parents[2] / "docs/reference/health.md").read_text()
    table = saved(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], "acme.toml")
    report = saved(sata("ACME S1 480GB", attribute(231, value=93), attribute(241, 3)))
    _, said = judge(report, "--attribute-table", table)
    assert (said["wear_used_percent"], said["host_written_bytes"]) == (7, 3 * 2**25)


def test_users_come_first_field_by_field(saved):
    text = (
        '[[drives]]\nmodel = "samsung*"\nfirmware = "B*"\nwear_used_percent = {attribute = 9, read = "raw"}'
    )
    table = saved(text, "own.toml")
    report = sata("Samsung SSD 870 EVO 1TB", attribute(9, 40), attribute(177, value=99), attribute(241, 2))
    read = health(report | {"firmware_version": "B2"}, table)
    assert (read.wear_used_percent, read.host_written_bytes) == (40, 1024)
    assert health(report | {"firmware_version": "A1"}, table).wear_used_percent == 1


def test_the_built_in_table_is_valid_and_means_the_same_when_it_is_validated(saved):
    def listed(written):
        if isinstance(written, dict):
            return {key: listed(value) for key, value in written.items()}
        if isinstance(written, list):
            return listed(written[0]) if len(written) == 1 else [*map(listed, written)] or "none"
        return written

    built_in = vendors.load()
    validated = vendors.load([saved(vendors.BUILT_IN.read_text(), "copy.toml")])[: len(built_in)]
    assert listed(list(validated)) == listed(built_in)


@pytest.mark.parametrize(("statistic", "wear"), [(None, 296), (250, 250), (3, None)])
def test_an_early_crucial_drive_past_its_rating(statistic, wear):
    pages = statistics((7, 8, statistic))
    report = sata("M4-CT256M4SSD1", attribute(202, 296, value=60), ata_device_statistics=pages)
    assert health(report).wear_used_percent == wear


def test_a_rule_as_people_type_it(saved):
    rules = """wear_used_percent = { attribute = 9, read = "100-Normalized", named = " X* " }
        host_written_bytes = { attribute = 241, unit = "sectors" }\n"""
    report = sata("ACME", attribute(9, value=90) | {"name": "x_1"}, attribute(241, 2))
    read = health(report, saved(ENTRY + rules, "own.toml"))
    assert (read.wear_used_percent, read.host_written_bytes) == (10, 1024)


def test_a_table_is_read_once(saved):
    table = saved(ENTRY, "own.toml")
    loaded = vendors.load([table])
    table.unlink()
    assert vendors.load([table]) == loaded


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[drives]\n", "not valid TOML"),
        ("format = 2\n" + ENTRY, "Upgrade ssdgate"),
        ("", "drives is missing. Begin each"),
        ("[drives]\nmodel = 'A'", "[[drives]]"),
        ("[[drive]]\nmodel = 'A'", "Did you mean 'drives'"),
        (ENTRY + "[[drives]]\nmedia_errors = {attribute = 1}", "entry 2: it names no drive"),
        ("[[drives]]\nmodel = 'ACME.*'", "regular expression"),
        ("[[drives]]\nmodel = 5", "Write a string"),
        (ENTRY + "media_error = {attribute = 1}", "Did you mean 'media_errors'"),
        (ENTRY + "media_errors = 187", "media_errors is 187. Write a table"),
        (ENTRY + "media_errors = [{attribute = 1}, {}]", "media_errors, entry 2: attribute is missing"),
        (ENTRY + "media_errors = {attribute = true}", "media_errors: attribute is True"),
        (ENTRY + "media_errors = {attribute = 256}", "from 1 to 255"),
        (ENTRY + "media_errors = {attribute = 1, unit = '1 B'}", "unknown key 'unit'"),
        (ENTRY + "wear_used_percent = {attribute = 1}", "read is missing"),
        (ENTRY + "host_written_bytes = {attribute = 1}", "unit is missing"),
        (ENTRY + "host_written_bytes = {attribute = 1, unit = 'big'}", "is not a size"),
        (ENTRY + "host_written_bytes = {attribute = 1, unit = 0}", "one byte or more"),
    ],
)
def test_a_bad_table_is_refused(saved, text, cause):
    with pytest.raises(Refused, match=rf"own\.toml.*{re.escape(cause)}"):
        vendors.load([saved(f"{text}\n", "own.toml")])
