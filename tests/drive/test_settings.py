"""What a test sets is put back, also after a kill."""

import pytest

from ssdgate.access.journal import JOURNAL
from ssdgate.drive.drive import Drive
from ssdgate.drive.settings import Settings
from ssdgate.errors import Refused
from tests.support import SMALL

# How to change it, and how to read it.
SETTINGS = {
    "write cache": ("nvme", "drive.raw.nvme_admin(0x09, cdw10=6, cdw11=0)", "drive.write_cache()"),
    "power state": (
        "nvme",
        "drive.raw.nvme_admin(0x09, cdw10=2, cdw11=3)",
        "drive.raw.nvme_admin(0x0A, cdw10=2).result",
    ),
    "ATA write cache": ("sata", "drive.raw.ata(0xEF, features=0x82)", "drive.write_cache()"),
    "look-ahead": (
        "sata",
        "drive.raw.ata(0xEF, features=0x55)",
        "drive.raw.ata(0xEC, count=1, read=512).data[170]",
    ),
}


@pytest.mark.parametrize(("interface", "change", "read"), SETTINGS.values(), ids=SETTINGS)
def test_the_next_test_finds_it_as_it_was(project, interface, change, read):
    project.write(
        "test_it.py",
        f"""
        seen = []
        def test_changes(drive):
            seen.append({read})
            {change}
            {change}
            assert {read} != seen[0]
        def test_follows(drive):
            assert {read} == seen[0]
        """,
    )
    run = project.gate("test_it.py", drive=f"{SMALL},interface={interface}")
    run.assert_verdict("pass")
    assert not list(run.folder.rglob(JOURNAL))


def test_the_journal_of_a_killed_run_puts_it_back(new_rig, tmp_path, interface):
    rig = new_rig(f"{SMALL},interface={interface}")
    Drive(rig.channel, rig.drive._interface, "seed").set_write_cache(False)  # with a folder for its journal
    later = Settings(rig.channel, lambda: rig.drive._interface)
    later.take_over(tmp_path / JOURNAL)
    later.put_back()
    assert rig.drive.write_cache()
    assert not (tmp_path / JOURNAL).exists()


def test_a_damaged_journal_is_refused(new_rig, tmp_path):
    (tmp_path / JOURNAL).write_text('{"settings": [[1]]}')
    with pytest.raises(Refused, match="Power-cycle the drive"):
        Settings(new_rig().channel, None).take_over(tmp_path / JOURNAL)


def test_a_feature_that_cannot_be_put_back_is_noted(new_rig):
    rig = new_rig(f"{SMALL},spoil=admin=9/cdw10=0xc1/skip")
    rig.drive.raw.nvme_admin(0x09, cdw10=0xC1)
    assert "cannot read, or put back" in rig.channel.evidence.notes[0]
