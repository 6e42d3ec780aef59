"""The guest's faults are real: other tests take them as their known answers."""

import json
from pathlib import Path

import pytest

from ci.guest import Guest

# In CI, the tests that meet these faults would fail without them.
pytestmark = pytest.mark.sweep


def write_one_block(guest: Guest, node: str) -> int:
    return guest.run(f"dd if=/dev/urandom of={node} bs=4096 count=1 oflag=direct conv=nocreat").returncode


def test_a_pause_holds_writes_for_its_length(guest: Guest, serial: str) -> None:
    node = guest.node(serial)
    stat = f"/sys/block/{Path(node).name}/stat"
    writes_before = guest.run(f"cat {stat}").output.split()[4]
    fio = guest.start(
        f"fio --name=pause --filename={node} --allow_file_create=0 --rw=randwrite --direct=1 "
        "--ioengine=libaio --iodepth=32 --time_based --runtime=2 --output-format=json --output=pause.json"
    )
    guest.run(f"while read -ra now < {stat}; ((now[4] == {writes_before})); do sleep 0.05; done", 30)

    length = guest.storage(serial).pause(0.5)

    assert fio.wait().returncode == 0
    writes = json.loads((guest.shared / "pause.json").read_text())["jobs"][0]["write"]
    assert length - 0.05 < writes["lat_ns"]["max"] / 1e9 < length + 0.25


def test_failing_storage_refuses_writes_and_recovers(guest: Guest, serial: str) -> None:
    node, storage = guest.node(serial), guest.storage(serial)
    before = storage.digest()

    with storage.failing():
        assert write_one_block(guest, node) != 0
    assert storage.digest() == before

    assert write_one_block(guest, node) == 0
    assert storage.digest() != before


def test_a_removed_drive_is_gone_until_a_rescan(guest: Guest, serial: str) -> None:
    node = guest.node(serial)

    guest.remove(serial)
    try:
        assert guest.run(f"test -e {node}").returncode != 0
    finally:
        guest.rescan()

    assert serial in guest.run(f"smartctl -i {guest.node(serial)}").output
    assert write_one_block(guest, guest.node(serial)) == 0
