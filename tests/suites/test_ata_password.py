"""The ATA password is journalled before it is set, and never outlives an erase unnoticed."""

import argparse
import json

import pytest

from ssdgate.access.open import open_channel
from ssdgate.cli import recover
from ssdgate.errors import DriveLost
from ssdgate.interfaces.sata_erase import clear_password
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata import security as ata_security
from tests.suites.running import open_drive, run_test

ERASE = "erase::test_erase[secure-erase]"
SATA = "sim:steady,interface=sata"


def security_of(backend):
    return ata_identify.AtaIdentity(backend.send(ata.identify(), 10).data).security


def journal(folder):
    (path,) = folder.glob("*/ata-password.json")
    return json.loads(path.read_text())


def before_command(monkeypatch, backend, command, act):
    send = backend.send

    def intercepted(each, timeout_s):
        if each == command:
            act()
        return send(each, timeout_s)

    monkeypatch.setattr(backend, "send", intercepted)


def test_the_journal_comes_before_the_password(tmp_path, monkeypatch):
    seen = []
    with open_drive(tmp_path, "interface=sata") as opened:
        backend = opened.channel.backend
        before_command(
            monkeypatch, backend, ata_security.set_password(), lambda: seen.append(journal(tmp_path))
        )
        assert run_test(opened, ERASE).outcome == "pass"
    assert seen == [{"format": 1, "serial": backend.address.serial, "password": "ssdgate", "set": True}]
    assert journal(tmp_path)["set"] is False


@pytest.mark.parametrize("fault", ["erase-fails", "erase-keeps-password"])
def test_a_failed_erase_leaves_no_password(tmp_path, fault):
    with open_drive(tmp_path, f"interface=sata,fault={fault}") as opened:
        assert run_test(opened, ERASE).outcome == "fail"
        assert not security_of(opened.channel.backend).enabled
    assert journal(tmp_path)["set"] is False


def test_a_drive_lost_in_mid_erase_is_left_with_the_remedy(tmp_path, monkeypatch):
    def vanish():
        raise DriveLost("gone")

    with open_drive(tmp_path, "interface=sata") as opened:
        before_command(monkeypatch, opened.channel.backend, ata_security.erase_unit(enhanced=False), vanish)
        result = run_test(opened, ERASE)
    assert result.outcome == "fail"
    assert "ssdgate recover --drive" in result.notes[-1]
    assert journal(tmp_path)["set"] is True


@pytest.mark.parametrize("fault", ["locked", "leftover-password"])
def test_clearing_the_password_makes_the_drive_usable(fault):
    channel = open_channel(f"{SATA},fault={fault}")
    assert clear_password(channel)
    assert not security_of(channel.backend).enabled
    assert channel.send(ata.read(0, 1, 512)).ok
    assert not clear_password(channel)


@pytest.mark.parametrize(
    ("drive", "words"),
    [
        (f"{SATA},fault=locked", "the ATA password is cleared"),
        (f"{SATA},fault=frozen", "no ATA password is set"),
        ("sim:steady", "no ATA password is set"),
    ],
)
def test_recover_says_what_it_did(capsys, drive, words):
    assert recover.execute(argparse.Namespace(drive=drive, run=None, allow_erase=[], allow_reformat=[])) == 0
    assert f"(simulated): {words}" in capsys.readouterr().out


def test_recover_does_not_guess_at_a_foreign_password(project):
    run = project.ssdgate("recover", f"--drive={SATA},fault=foreign-password")
    assert run.code == 3
    assert "not ssdgate's" in run.stderr
    assert "hdparm" in run.stderr
