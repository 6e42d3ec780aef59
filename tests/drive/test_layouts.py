"""Another LBA format and new namespaces: who may, and that they are put back."""

import argparse
from dataclasses import replace

import pytest

from ssdgate import nvme
from ssdgate.access.channel import Channel
from ssdgate.access.journal import JOURNAL
from ssdgate.cli import recover
from ssdgate.drive.drive import Drive
from ssdgate.errors import Forbidden, Refused, Unsupported
from ssdgate.nvme import formats, metadata, namespaces
from ssdgate.policy import load
from ssdgate.protocol.nvme import identify
from tests.support import SERIAL, SMALL, page

CHANGES = {
    "format": lambda it: it.format(4096),
    "raw format": lambda it: it.send(formats.command(1, 15), check=False),
    "create": lambda it: it.create_namespace(8),
    "attach": lambda it: it.attach(2),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@pytest.mark.parametrize("given", [{}, {"reformat": ["ANOTHER"]}, {"erase": (), "reformat": [SERIAL]}])
def test_it_needs_both_permissions(new_rig, change, given):
    rig = new_rig(**given)
    with pytest.raises(Forbidden, match="--allow-erase" if "erase" in given else "--allow-reformat"):
        change(rig.drive.nvme)
    assert {command.opcode for command in rig.backend.received} <= {0x06}


@pytest.mark.parametrize(
    "command",
    [namespaces.delete(1), namespaces.delete(2), namespaces.delete(2**32 - 1), namespaces.detach(1, 1)],
)
def test_no_permission_removes_a_namespace_that_was_there(new_rig, command):
    rig = new_rig(erase=[f"{SERIAL}:1", f"{SERIAL}:2"], reformat=[SERIAL], namespaces=(1, 2))
    with pytest.raises(Forbidden, match=r"only a namespace that it has created|cannot be detached"):
        rig.drive.nvme.send(command)
    assert not rig.backend.received


def test_a_namespace_that_was_there_does_not_become_the_tests_own(project):
    project.write(
        "test_it.py", "def test_it(drive): drive.nvme.delete_namespace(drive.nvme.create_namespace(8))"
    )
    run = project.gate("test_it.py", drive=f"{SMALL},spoil=admin=0x0d/result=3")
    assert "only a namespace that it has created" in run.test("test_it")["reason"]


def test_the_next_test_finds_the_first_layout(project):
    project.write(
        "test_it.py",
        """
        def test_changes(drive, stamps):
            drive.nvme.format("4096+8/pi1")
            stamps.write(drive.blocks(3))
            assert (drive.block_size, stamps.mismatches()) == (4096, [])
            drive.nvme.attach(drive.nvme.create_namespace(8, 0))
            assert drive.nvme.namespaces() == [1, 2]
        def test_follows(drive):
            assert (drive.block_size, drive.nvme.namespace().protection_type) == (512, 0)
            assert drive.nvme.namespaces(attached=False) == [1]
        """,
    )
    project.gate("test_it.py").assert_verdict("pass")


def test_integrity_runs_in_each_format_that_is_asked_for(project):
    wanted = 'integrity.formats=[4096, "512 + 8 PI1", 8192]'
    run = project.gate("integrity::test_in_another_format", "--set", wanted)
    assert {test["id"].partition("=")[2]: test["outcome"] for test in run.record["tests"]} == {
        "4096]": "pass",
        "512+8/pi1]": "pass",
        "8192]": "unsupported",
    }
    lost = project.gate(
        "integrity::test_in_another_format", "--set", wanted, drive=f"{SMALL},fault=lost-write", out="2"
    )
    lost.assert_verdict("fail")


@pytest.mark.parametrize("written", ["4k", "520", "512/pi1", "512+8/pi4", ""])
def test_a_format_that_no_drive_has_is_refused(new_rig, written):
    with pytest.raises(Refused, match=r"4096\+8/pi1"):
        load.load(None, [f"integrity.formats=['{written}']"])
    with pytest.raises(Refused, match=r"4096\+8/pi1"):
        new_rig().drive.nvme.format(written)


def test_a_format_that_this_drive_lacks_is_unsupported(new_rig):
    with pytest.raises(Unsupported, match="LBA format 2048"):
        new_rig().drive.nvme.format(2048)


@pytest.fixture
def killed(new_rig, tmp_path, monkeypatch):
    """A drive with a test's changes, and a function that runs `ssdgate recover` on it."""
    rig = new_rig(reformat=[SERIAL])
    rig.backend.journals = tmp_path / "host"
    rig.channel.evidence.folder = tmp_path / "run" / SERIAL / "test"
    drive = Drive(rig.channel, rig.drive._interface, "seed")
    drive.set_write_cache(False)

    def open_channel(_, permissions):
        return Channel(rig.backend, permissions, rig.channel.deadlines)

    def run(*words):
        recover.declare(parser := argparse.ArgumentParser())
        return recover.execute(parser.parse_args(["--drive", SERIAL, *words]))

    monkeypatch.setattr(recover, "open_channel", open_channel)
    return drive, run


def test_recover_puts_a_setting_back_without_a_permission(killed, tmp_path, capsys):
    drive, run = killed
    assert (run(), drive.write_cache()) == (0, True)
    assert "is put back" in capsys.readouterr().out
    assert not list(tmp_path.rglob("*.json"))


def test_recover_finds_the_journal_in_the_runs_folder_after_a_restart(killed, tmp_path):
    drive, run = killed
    next((tmp_path / "host").rglob("*.json")).unlink()
    assert (run(), drive.write_cache()) == (0, False)
    assert (run("--run", str(tmp_path / "run")), drive.write_cache()) == (0, True)
    assert not list(tmp_path.rglob(JOURNAL))


def test_recover_formats_only_with_both_permissions(killed):
    drive, run = killed
    drive.nvme.format(4096)
    for words in ([], ["--allow-erase", SERIAL], ["--allow-reformat", SERIAL]):
        with pytest.raises(Forbidden):
            run(*words)
    assert (drive.identify().block_size, drive.write_cache()) == (4096, False)
    run("--allow-erase", SERIAL, "--allow-reformat", SERIAL)
    assert (drive.identify().block_size, drive.write_cache()) == (512, True)


def test_the_journal_of_another_drive_is_refused(killed, tmp_path):
    journal = next((tmp_path / "host").rglob("*.json"))
    journal.write_text(journal.read_text().replace(f'"serial":"{SERIAL}"', '"serial":"ANOTHER"'))
    with pytest.raises(Refused, match="another drive"):
        killed[1]()


def in_format(size, *, protection=0, extended=False):
    fields = {0: b"\x10", 26: bytes([extended << 4]), 29: bytes([protection]), 128: bytes([size, 0, 9])}
    return identify.namespace(page(4096, fields))


@pytest.mark.parametrize(
    ("namespace", "pract", "data_bytes", "metadata_bytes"),
    [
        (in_format(0), False, 1024, 0),
        (in_format(8), False, 1024, 16),
        (in_format(8, protection=1), True, 1024, 0),
        (in_format(16, protection=1), True, 1024, 32),
        (in_format(8, extended=True), False, 1040, 0),
        (in_format(8, protection=1, extended=True), True, 1024, 0),
    ],
)
def test_a_plain_write_gets_the_buffers_that_the_format_needs(namespace, pract, data_bytes, metadata_bytes):
    sent = metadata.added(nvme.write(1, 7, b"\x01" * 1024, 512), namespace)
    assert (len(sent.payload), len(sent.metadata)) == (data_bytes, metadata_bytes)
    assert (sent.cdw12, sent.cdw14) == (1 | pract << 29, 7 * pract)


def test_a_protected_read_without_room_for_its_metadata_is_refused(new_rig):
    drive = new_rig(reformat=[SERIAL]).drive
    drive.nvme.format("512+8/pi1")
    with pytest.raises(Refused, match="8 bytes of metadata"):
        drive.nvme.send(replace(nvme.read(1, 0, 1, 512), cdw12=metadata.CHECK_GUARD))
