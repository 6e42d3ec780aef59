from dataclasses import replace

import pytest

from ssdgate import RandomRead, RandomWrite, SequentialWrite
from ssdgate.access.guard import Guard, Permissions
from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import security as ata_security
from ssdgate.protocol.commands import Effect, NvmeCommand
from ssdgate.run import open_drive
from tests.support import SERIAL, SMALL, Disguised

FIRST, SECOND = f"{SERIAL}:1", f"{SERIAL}:2"


def raw(rig, nvme_opcode, ata_opcode):
    if rig.backend.address.interface == "nvme":
        command = NvmeCommand("identify", True, nvme_opcode)
    else:
        command = ata.wrap("identify", ata.TaskFile(ata_opcode, features=0x13))
    rig.channel.send(command, check=False)


def write_beside(rig):
    with rig.drive.running(RandomWrite()):
        rig.drive.sleep("1 s")


DESTRUCTIVE = {
    "write": lambda rig: rig.drive.write(0, bytes(512)),
    "trim": lambda rig: rig.drive.trim(rig.drive.blocks(0)),
    "erase": lambda rig: rig.drive.erase(),
    "fill": lambda rig: rig.drive.fill(),
    "random write": lambda rig: rig.drive.run(RandomWrite(duration="1 s")),
    "write named read": lambda rig: rig.drive.run(SequentialWrite(duration="1 s", name="read")),
    "write beside": write_beside,
    "unknown opcode": lambda rig: raw(rig, 0xC1, 0x8F),
}
IRREVERSIBLE = {"sanitize": (0x84, 0xB4), "firmware": (0x10, 0x92)}


@pytest.mark.parametrize("action", DESTRUCTIVE)
def test_nothing_destructive_passes_without_the_whole_serial(new_rig, interface, action):
    spec = f"{SMALL},interface={interface}"
    near = [SERIAL[:-1], SERIAL[1:], SERIAL + "0", SERIAL.lower(), "", "*", "/dev/made-up", SECOND]
    for permissions in ({"erase": ()}, {"erase": near, "sanitize": [SERIAL], "firmware": [SERIAL]}):
        rig = new_rig(spec, **permissions)
        with pytest.raises(Refused, match=f"destroys the data on /dev/made-up.*--allow-erase {SERIAL}$"):
            DESTRUCTIVE[action](rig)
        assert (rig.backend.received, rig.channel.changes) == ([], 0)

    rig = new_rig(spec, erase=["OTHER", SERIAL])
    DESTRUCTIVE[action](rig)
    assert rig.backend.received
    assert rig.channel.changes


def test_reading_needs_no_permission(new_rig, interface):
    rig = new_rig(f"{SMALL},interface={interface}", erase=())
    rig.drive.flush()
    assert rig.drive.identify().serial == SERIAL
    assert rig.drive.read(0) == bytes(512)
    assert rig.drive.health().media_errors == 0
    assert rig.drive.run(RandomRead(duration="1 s")).read_bytes > 0
    assert rig.channel.changes == 0


@pytest.mark.parametrize(("kind", "other"), [("sanitize", "firmware"), ("firmware", "sanitize")])
def test_sanitize_and_firmware_each_need_their_own_opt_in(new_rig, interface, kind, other):
    spec = f"{SMALL},interface={interface}"
    for permissions, flag in (({other: [SERIAL]}, kind), ({kind: [SERIAL], "erase": ()}, "erase")):
        rig = new_rig(spec, **permissions)
        with pytest.raises(Refused, match=f"--allow-{flag} {SERIAL}$"):
            raw(rig, *IRREVERSIBLE[kind])
        assert rig.backend.received == []

    rig = new_rig(spec, **{kind: [SERIAL]})
    raw(rig, *IRREVERSIBLE[kind])
    assert len(rig.backend.received) == 1 + (kind == "sanitize")  # an erase follows an Identify


@pytest.mark.parametrize("others", [{"namespaces": (1, 2)}, {"detached": (2,)}, {"namespaces": None}])
def test_a_bare_serial_does_not_authorise_one_of_several_namespaces(new_rig, others):
    with pytest.raises(Refused, match=f"--allow-erase {FIRST}$"):
        new_rig(**others).drive.write(0, bytes(512))


@pytest.mark.parametrize(
    ("command", "format_attributes"),
    [
        pytest.param(NvmeCommand("", True, 0x80, 1), 0b01, id="format hits all"),
        pytest.param(NvmeCommand("", True, 0x80, 1), 0b10, id="secure erase hits all"),
        pytest.param(NvmeCommand("", True, 0x80, 0xFFFFFFFF), 0, id="broadcast format"),
        pytest.param(NvmeCommand("", False, 0x08, 2), 0, id="I/O to another"),
        pytest.param(NvmeCommand("", True, 0x0D, 1), 0, id="namespace management"),
        pytest.param(NvmeCommand("", True, 0x84), 0, id="sanitize"),
        pytest.param(NvmeCommand("", True, 0x10), 0, id="firmware"),
    ],
)
def test_a_command_that_reaches_other_namespaces_guards_each(new_rig, command, format_attributes):
    given = {
        "sanitize": [SERIAL],
        "firmware": [SERIAL],
        "reformat": [SERIAL],
        "format_attributes": format_attributes,
    }
    rig = new_rig(erase=[SERIAL, FIRST], namespaces=(1, 2), **given)
    with pytest.raises(Refused, match=f"also reaches namespace 2.*--allow-erase {SECOND}$"):
        rig.channel.send(command)
    assert rig.backend.received == []

    rig = new_rig(erase=[FIRST, SECOND], namespaces=(1, 2), **given)
    rig.channel.send(command, check=False)
    assert (rig.backend.claimed, rig.backend.received[-1]) == ([2], command)


def formats(rig):
    return [command.nsid for command in rig.backend.received if command.opcode == 0x80]


def test_a_format_of_one_namespace_leaves_the_others_alone(new_rig):
    rig = new_rig(erase=[FIRST], namespaces=(1, 2), format_attributes=0b100)
    rig.drive.erase()
    assert (formats(rig), rig.backend.claimed) == ([1], [])


@pytest.mark.parametrize(("now", "cause"), [((1, 2), "also reaches namespace 2"), (None, "did not list")])
def test_an_erase_looks_at_the_namespaces_afresh(new_rig, now, cause):
    rig = new_rig(erase=[FIRST], format_attributes=1)
    rig.backend.namespaces = now
    with pytest.raises(Refused, match=cause):
        rig.drive.erase()
    assert formats(rig) == []


@pytest.mark.parametrize(
    "act",
    [
        lambda drive: drive.reset(),
        lambda drive: drive.set_write_cache(False),
        lambda drive: drive.raw.nvme_admin(0x09, cdw10=0x02, cdw11=1),
    ],
    ids=["reset", "write cache", "power state"],
)
def test_what_acts_on_the_controller_needs_all_its_namespaces(new_rig, act):
    rig = new_rig(erase=[FIRST], namespaces=(1, 2))
    with pytest.raises(Refused, match=f"--allow-erase {SECOND}$"):
        act(rig.drive)
    assert rig.channel.changes == 0
    rig = new_rig(erase=[FIRST, SECOND], namespaces=(1, 2))
    act(rig.drive)
    assert (rig.channel.changes, set(rig.backend.claimed)) == (1, {2})


def test_no_serial_number_is_offered_where_another_drive_was_named():
    with pytest.raises(Refused, match=f"/dev/made-up, serial number {SERIAL}.*Node names change") as refusal:
        Guard(Disguised(SMALL), Permissions(erase=["OTHER"])).require(Effect.DESTRUCTIVE)
    assert f"--allow-erase {SERIAL}" not in str(refusal.value)


def test_another_namespace_in_use_stops_the_erase(new_rig):
    def in_use(namespace):
        raise Refused("it is mounted")

    rig = new_rig(erase=[FIRST, SECOND], namespaces=(1, 2), format_attributes=1)
    rig.backend.claim_namespace = in_use
    with pytest.raises(Refused, match="it is mounted"):
        rig.drive.erase()
    assert formats(rig) == []


@pytest.mark.parametrize(
    ("erase", "act", "missing"),
    [((), "writes", FIRST), *(([FIRST], act, SECOND) for act in ("prepares", "erases", "all_namespaces"))],
)
def test_a_run_is_refused_before_its_first_test(monkeypatch, tmp_path, erase, act, missing):
    acts = dict.fromkeys(("prepares", "erases", "all_namespaces"), False) | {"writes": True, act: True}
    backend = Disguised(SMALL, namespaces=(1, 2), format_attributes=1)
    monkeypatch.setattr(open_drive, "open_backend", lambda name, **_: backend)
    opened = open_drive.OpenDrive(FIRST, Permissions(erase), load(), 0, tmp_path)
    with pytest.raises(Refused, match=f"--allow-erase {missing}$"):
        opened.require_permitted(**acts, opt_ins=())
    assert {(command.admin, command.opcode) for command in backend.received} == {(True, 0x06), (True, 0x02)}


def test_until_its_namespaces_are_known_a_drive_needs_the_number_of_the_one():
    with pytest.raises(
        Refused, match=f"names only {SERIAL}, B. If that is meant, give --allow-erase {FIRST}"
    ):
        Guard(Disguised(SMALL), Permissions(erase=[SERIAL, "B"])).require(Effect.DESTRUCTIVE)
    with pytest.raises(Refused, match=f"{SERIAL}. If that is meant"):
        Guard(Disguised(SMALL), Permissions()).require(Effect.DESTRUCTIVE)


def test_an_opt_in_may_name_the_selected_namespace_and_no_other():
    named = [Guard(Disguised(SMALL), Permissions(sanitize=[name])) for name in (SERIAL, FIRST, SECOND)]
    assert [guard.opted_in("sanitize") for guard in named] == [True, True, False]


def test_only_our_own_password_is_cleared_without_permission():
    guard = Guard(Disguised(f"{SMALL},interface=sata"), Permissions())
    guard.require_for(ata_security.unlock())
    with pytest.raises(Refused, match="--allow-erase"):
        guard.require_for(replace(ata_security.unlock(), payload=bytes(512)))
