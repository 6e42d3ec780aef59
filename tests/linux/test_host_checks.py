import struct

import pytest

from ssdgate import tools
from ssdgate.backends.linux import host_checks, sysfs, users


@pytest.fixture
def programs(tree, monkeypatch):
    folder = tree.write(tree.root / "bin")
    for name in ("fio", "smartctl", "mkfs.ext4"):
        (folder / name).write_text("#!/bin/sh\necho 1.0\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(users, "PROC", str(tree.root / "proc"))
    return folder


@pytest.fixture
def found(programs):
    def found():
        (disk,) = sysfs.disks()
        return {condition.name: condition for condition in host_checks.conditions(disk, tools.version)}

    return found


@pytest.mark.parametrize("kind", ["pcie", "sata"])
def test_a_sound_bench_has_no_condition(tree, found, kind):
    getattr(tree, kind)("S1")
    tree.write(sysfs.disks()[0].folder / "queue", iostats=1, zoned="none")
    tree.write(tree.root / "proc/7", comm="smartctl")
    assert found() == {}


def test_all_that_blocks_a_run_is_listed_at_once(tree, programs, found):
    tree.write(tree.sata("A1") / "sda/queue", iostats=0, zoned="host-managed")
    for program in programs.iterdir():
        program.unlink()
    conditions = found()
    assert list(conditions) == ["fio", "smartctl", "mkfs", "iostats", "zoned"]
    assert all(condition.blocks for condition in conditions.values())
    assert str(conditions["fio"]) == str(tools.missing("fio"))
    assert conditions["iostats"].remedy.endswith("sda/queue/iostats")


def test_a_fio_without_its_engine_blocks(tree, programs, found):
    tree.pcie("N1")
    (programs / "fio").write_text('#!/bin/sh\necho fio-3.33; [ "$1" = --version ]\n')
    (condition,) = found().values()
    assert (condition.name, condition.blocks) == ("fio-engine", True)
    assert "fio-engine-libaio" in condition.remedy


@pytest.mark.parametrize(
    ("now", "slot", "said"),
    [
        ((8, 4), (8, 16), "8 GT/s x4, and the drive can do 16 GT/s x4: the slot allows no more"),
        ((16, 2), (32, 2), "the slot allows no more"),
        ((8, 4), (32, 4), "trained below"),
        ((8, 1), (8, 4), "trained below"),
        ((2.5, 4), None, "2.5 GT/s x4, and the drive can do 16 GT/s x4. Check the slot"),
    ],
)
def test_a_slow_link_is_a_warning_that_says_why(tree, found, now, slot, said):
    tree.pcie("N1", now, slot)
    assert said in str(found()["link"]) and not found()["link"].blocks


def sata_with_words(tree, words, port="ata1"):
    page = bytearray(572)
    for index, word in words.items():
        struct.pack_into("<H", page, 60 + 2 * index, word)
    tree.write(tree.sata("A1", port=port), vpd_pg89=bytes(page))


@pytest.mark.parametrize(
    ("port", "by_libata", "words", "now"),
    [
        ("ata1", "1.5 Gbps", {76: 0x850E, 77: 0x0046}, "1.5 Gbps"),
        ("ata1", "6.0 Gbps", {76: 0x850E, 77: 0x0044}, None),
        ("ata1", "3.0 Gbps", {76: 0x0106}, None),
        ("ata1", "<unknown>", {76: 0x850E}, None),
        ("ata1", "1.5 Gbps", {76: 0xFFFF}, None),
        ("hba", "", {76: 0x850E, 77: 0x0044}, "3.0 Gbps"),
        ("hba", "", {76: 0x850E, 77: 0x0046}, None),
        ("hba", "", {76: 0x850E}, None),
    ],
)
def test_a_slow_sata_link_is_a_warning_also_behind_an_hba(tree, found, port, by_libata, words, now):
    sata_with_words(tree, words, port)
    tree.write(tree.root / "class/ata_link/link1", sata_spd=by_libata)
    expected = ("link", f"the SATA link runs at {now}, and the drive can do 6.0 Gbps", False)
    assert [(each.name, each.text, each.blocks) for each in found().values()] == ([expected] if now else [])


@pytest.mark.parametrize(("rate", "names"), [(7200, ["hard-disk"]), (1, []), (0, []), (0xFFFF, [])])
def test_a_hard_disk_is_named(tree, found, rate, names):
    sata_with_words(tree, {217: rate})
    assert list(found()) == names


@pytest.mark.parametrize("width", [0, 63])
def test_a_link_that_tells_no_width_is_not_judged(tree, found, width):
    tree.pcie("N1", (2.5, width))
    assert found() == {}


@pytest.mark.parametrize(
    ("kind", "setting", "remedy"),
    [
        ("sata", {"policy": "med_power_with_dipm"}, "host0/link_power_management_policy"),
        ("sata", {"policy": "keep_firmware_settings"}, None),
        ("pcie", {"aspm": {"l0s": 0, "l1": 1}}, "0000:01:00.0/link/l1_aspm"),
        ("pcie", {"aspm": {"l0s": 0, "l1": 0}}, None),
    ],
)
def test_link_power_management_is_a_warning(tree, found, kind, setting, remedy):
    getattr(tree, kind)("S1", **setting)
    listed = [(name, each.blocks, each.remedy.endswith(remedy)) for name, each in found().items()]
    assert listed == ([("link-power-management", False, True)] if remedy else [])


def test_daemons_that_poll_drives_are_one_warning(tree, found):
    tree.pcie("N1")
    tree.write(tree.root / "proc/7", comm="smartd")
    tree.write(tree.root / "proc/8", comm="udisksd")
    (condition,) = found().values()
    assert (condition.name, condition.blocks) == ("polled", False)
    assert condition.remedy == "Run `systemctl stop smartd udisks2`"
