"""Preparation copes with an erase that the host has barred, and says which it used."""

import pytest

from ssdgate.errors import BenchError, Refused
from tests.suites.running import open_drive, run_test
from tests.support import SERIAL, SMALL

PREPARED = "consistency::test_sustained_random_write[spare=25%]"
SHORT = ("consistency.duration=20s", "consistency.steady_from=5s")


@pytest.mark.parametrize(
    ("options", "setting", "method", "note"),
    [
        ("interface=sata,quirk=frozen", "auto", "ATA Security Erase", "its power was cycled"),
        ("quirk=frozen", "auto", "NVMe Format", "its power was cycled"),
        ("interface=sata,quirk=frozen+no-switch", "auto", "ATA sanitize", "could not use secure-erase"),
        ("quirk=frozen+no-switch", "auto", "NVMe sanitize", "could not use secure-erase"),
        ("interface=sata,quirk=frozen+sanitize-frozen+no-switch", "auto", "TRIM", "not use sanitize-block"),
        ("interface=sata,quirk=frozen+no-registers+no-switch", "auto", "TRIM", "no ATA registers"),
        ("quirk=frozen+no-switch", "trim", "TRIM", ""),
        ("seed=0", "crypto-erase", "crypto erase", ""),
    ],
)
def test_the_record_names_the_method(tmp_path, options, setting, method, note):
    with open_drive(tmp_path, options, f"erase.preparation={setting}", *SHORT) as opened:
        result = run_test(opened, PREPARED)
    assert result.outcome == "pass", result.reason
    assert method in result.erase_method
    assert note in " ".join(result.notes)


@pytest.mark.parametrize(("allowed", "method"), [((), "TRIM"), ([SERIAL], "sanitize")])
def test_sanitize_stands_in_only_where_it_is_allowed(new_rig, interface, allowed, method):
    rig = new_rig(f"{SMALL},interface={interface},quirk=frozen", sanitize=allowed)
    rig.drive.erase()
    assert method in rig.channel.evidence.erase_method


def test_no_other_method_stands_in_for_one_that_is_named(new_rig, interface):
    drive = new_rig(f"{SMALL},interface={interface},quirk=frozen").drive
    drive.write(0, b"x" * 512)
    with pytest.raises(BenchError, match="power"):
        drive.erase("secure-erase")
    assert drive.read(0) == b"x" * 512


def test_no_other_method_follows_an_erase_that_failed(tmp_path, interface):
    with open_drive(tmp_path, f"interface={interface},fault=erase-fails", *SHORT) as opened:
        result = run_test(opened, PREPARED)
    assert (result.outcome, result.erase_method) == ("fail", None)


def test_a_method_that_the_drive_lacks_is_refused_beforehand(tmp_path):
    acts = {"writes": True, "prepares": True, "erases": False, "all_namespaces": False}
    with (
        open_drive(tmp_path, "seed=0", "erase.preparation=enhanced-erase") as opened,
        pytest.raises(Refused, match="which the drive lacks"),
    ):
        opened.require_permitted(**acts, opt_ins=())
