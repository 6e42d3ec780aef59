"""The typed commands for features, power states, self-tests and Sanitize."""

import pytest

from ssdgate import Drive, Unsupported
from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.backends.sim.backend import open_simulated
from ssdgate.errors import DriveLost, Refused
from ssdgate.interfaces.open import open_interface
from ssdgate.nvme import Log, NvmeCommand, features, self_test
from ssdgate.policy import load
from tests.support import SMALL

Feature, Select = features.Feature, features.Select
THRESHOLD = Feature.TEMPERATURE_THRESHOLD
BLOCK_ERASE = NvmeCommand("sanitize", True, 0x84, cdw10=2)


def simulated(options="seed=0"):
    channel = Channel(open_simulated(f"{SMALL},{options}"), Permissions(), load.load().deadlines)
    return Drive(channel, open_interface(channel), "seed")


@pytest.mark.parametrize(
    ("command", "name", "words"),
    [
        (features.get(2), "get feature power management", (0x0A, 0, 0x02, 0, 0)),
        (features.get(5, 2, nsid=1), "get feature error recovery, saved", (0x0A, 1, 0x205, 0, 0)),
        (
            features.get(4, 7, cdw11=1 << 20),
            "get feature temperature threshold, 0x07",
            (10, 0, 0x704, 2**20, 0),
        ),
        (features.get(0x0E), "get feature timestamp", (0x0A, 0, 0x0E, 0, 8)),
        (features.set(0x84, 1, nsid=2), "set feature write protection", (0x09, 2, 0x84, 1, 0)),
        (features.set(0x11, 1, save=True), "save feature 0x11", (0x09, 0, 0x8000_0011, 1, 0)),
        (self_test.start(1), "short self-test", (0x14, 1, 1, 0, 0)),
        (self_test.start(0, extended=True), "extended self-test", (0x14, 0, 2, 0, 0)),
        (self_test.abort(), "abort the self-test", (0x14, 0, 0xF, 0, 0)),
    ],
)
def test_the_words_of_a_command(command, name, words):
    assert (command.name, command.admin) == (name, True)
    assert (command.opcode, command.nsid, command.cdw10, command.cdw11, command.read_length) == words


def test_a_select_that_would_spill_into_the_next_field_is_refused():
    with pytest.raises(ValueError, match="0 to 7"):
        features.get(THRESHOLD, 8)


def test_select_and_save():
    drive = simulated()
    drive.nvme.set_feature(THRESHOLD, 360, save=True)
    drive.nvme.set_feature(THRESHOLD, 361)
    assert [drive.nvme.get_feature(THRESHOLD, select=each) for each in Select] == [361, 350, 360, 0b101]
    drive.reset()
    assert drive.nvme.get_feature(THRESHOLD) == 360


def test_the_data_of_a_feature():
    drive = simulated()
    drive.nvme.set_feature(Feature.TIMESTAMP, 0, data=(0x1000).to_bytes(8, "little"))
    drive.sleep(0.256)
    assert drive.nvme.get_feature_data(Feature.TIMESTAMP) == bytes.fromhex("0011 0000 0000 0200")


def test_a_read_wakes_the_drive_into_its_last_operational_state():
    drive = simulated()
    drive.nvme.set_power_state(1)
    drive.nvme.set_power_state(4)
    began = drive.now()
    assert drive.nvme.power_state() == 4
    drive.read(0)
    assert (drive.nvme.power_state(), drive.now() - began) == (1, pytest.approx(0.025, abs=0.001))
    with pytest.raises(Unsupported):
        drive.nvme.set_power_state(5)
    with pytest.raises(Refused, match="0 to 31"):
        drive.nvme.set_power_state(32)


def test_a_self_test_is_started_and_aborted():
    nvme = simulated().nvme
    nvme.start_self_test(extended=True)
    assert nvme.get_log(Log.SELF_TEST, 8)[::4] == b"\x02\x0f"
    nvme.abort_self_test()
    assert nvme.get_log(Log.SELF_TEST, 8)[::4] == b"\x00\x21"


def test_a_sanitize_is_followed_to_its_end():
    nvme = simulated().nvme
    assert [each.state for each in nvme.wait_for_sanitize()] == ["never sanitized"]
    nvme.send(BLOCK_ERASE)
    *before, last = nvme.wait_for_sanitize()
    assert ({each.state for each in before}, last.state) == ({"running"}, "done")


def test_a_sanitize_that_stands_still_is_given_up():
    nvme = simulated("fault=sanitize-never-ends").nvme
    nvme.send(BLOCK_ERASE)
    with pytest.raises(DriveLost, match="has not moved"):
        nvme.wait_for_sanitize()


@pytest.mark.parametrize(
    ("lacks", "call"),
    [
        ("flip=520:0x10", lambda it: it.get_feature(THRESHOLD, select=Select.SAVED)),
        ("flip=520:0x10", lambda it: it.set_feature(THRESHOLD, 360, save=True)),
        ("set=263:0", lambda it: it.set_power_state(0)),
        ("flip=256:0x10", lambda it: it.start_self_test()),
        ("flip=256:0x10", lambda it: it.abort_self_test()),
    ],
)
def test_what_the_drive_lacks_is_unsupported(lacks, call):
    with pytest.raises(Unsupported):
        call(simulated(f"spoil=admin=6/cdw10=1/{lacks}").nvme)
