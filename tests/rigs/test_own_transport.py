"""All of ssdgate's SATA path, from Drive down to the real libsgutils2, under an adapter that misbehaves."""

import errno
import time
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from ci.rigs.sata_shim import Answer
from ssdgate.access.channel import Channel
from ssdgate.access.guard import Permissions
from ssdgate.backends.base import Address
from ssdgate.backends.linux import backend
from ssdgate.backends.linux.rpc import Child
from ssdgate.drive.drive import Drive
from ssdgate.drive.firmware import Image
from ssdgate.errors import BenchError, CommandFailed, DriveLost, DriveVanished
from ssdgate.interfaces.open import open_interface
from ssdgate.policy import load
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import identify as ata_identify
from ssdgate.protocol.ata.commands import Op
from ssdgate.protocol.commands import Reply
from tests.suites.running import image_bytes

DATA = bytes(range(256)) * 16
READ, WRITE = ata.read(8, 8, 512), ata.write(8, DATA, 512)
NO_CONNECTION, BUS_BUSY, TIMED_OUT, HOST_ERROR, HOST_RESET, SOFT_ERROR = 0x01, 0x02, 0x03, 0x07, 0x08, 0x0B


def descriptor(code, registers=""):
    """Registers: extend, error, count (2), LBA (6), device, status."""
    rest = bytes.fromhex(registers and f"09 0c {registers}")
    return Answer(2, bytes.fromhex(f"72 {code} 00 00 00 {len(rest):02x}") + rest)


def fixed(code, registers="00 00 00 00", later="00 00 00 00"):
    """Registers: error, status, device, count. Older libata has them in `later`."""
    return Answer(2, bytes.fromhex(f"70 00 {code[:2]} {registers} 0a {later} {code[3:]} 00 00 00 00"))


ABORTED = fixed("0b 00 00", "04 51 40 00")
UNIT_ATTENTION = fixed("06 29 00")


class Backend(backend.LinuxBackend):
    """All that lies between a command and SG_IO is real. sysfs, the kernel's log and waiting are left out."""

    max_transfer_bytes, can_discard = 2**20, True
    listed = True

    def __init__(self, drive):
        self._device, self._slept_s = drive.device, 0.0
        self.address = Address(drive.device.spec.serial, "sata", drive.node, None)
        self.path, self.command_spans = drive.node, []
        self._child = Child("ci.rigs.shim_io_process")
        self._child.call(60, "load_transport", "sgutils")
        self._child.call(60, "open_shimmed", drive.node)

    def now(self):
        return time.monotonic() + self._slept_s

    def sleep(self, seconds):
        self._device.sleep(seconds)
        self._slept_s += seconds

    def require_present(self):
        if not self.listed:
            raise DriveVanished("the drive vanished")

    def wait_until_live(self, steady_s, timeout_s):
        self.require_present()

    def reset(self, timeout_s):
        self._device.reset()
        return Reply(True, "success")

    def rescan(self):
        self.require_present()

    def cores(self):
        return []

    def kernel_messages(self):
        return ()

    def close(self):
        self._child.close()


@pytest.fixture
def channel(shimmed, monkeypatch):
    monkeypatch.setattr(backend, "_SETTLE_S", 0.01)
    for name, value in shimmed.environment.items():
        monkeypatch.setenv(name, value)
    with closing(Backend(shimmed)) as opened:
        serials = [opened.address.serial]
        yield Channel(opened, Permissions(serials, serials, serials), load.load().deadlines)


@pytest.fixture
def drive(channel):
    return Drive(channel, open_interface(channel), "seed")


def quirky(*quirks):
    return pytest.mark.parametrize("shimmed", [f"quirk={quirk}" for quirk in quirks], indirect=True)


def test_a_sound_adapter(shimmed, channel):
    assert ata_identify.AtaIdentity(channel.confirm_serial()).firmware == "STEADY"
    channel.send(WRITE)
    assert channel.send(READ).data == shimmed.device.read(8, 8) == DATA
    assert channel.send(ata.flush()).registers.status == 0x50
    assert [each.cdb for each in shimmed.received[1:]] == [WRITE.cdb, READ.cdb, ata.flush().cdb]
    with pytest.raises(CommandFailed, match="address not found"):
        channel.send(ata.read(2**40, 1, 512))


DRIVES_DOING = {
    "fixed": (ABORTED, "command aborted"),
    "fixed, of older libata": (fixed("0b 00 00", later="04 51 40 00"), "command aborted"),
    "descriptor": (descriptor("03 11 04", "01 40 0008 000800000000 40 51"), "uncorrectable data"),
    "device fault": (descriptor("04 44 00", "01 00 0000 000000000000 40 60"), "device fault"),
    "with a residual": (replace(ABORTED, residual=4096), "command aborted"),
    "marked as timed out": (replace(ABORTED, host_status=TIMED_OUT), "command aborted"),
    "a medium error without registers": (fixed("03 11 00"), "medium error"),
}


@pytest.mark.parametrize("case", DRIVES_DOING)
def test_the_drives_own_error_is_the_drives(shimmed, channel, case):
    answer, words = DRIVES_DOING[case]
    shimmed.adapter = lambda _: answer
    with pytest.raises(CommandFailed, match=words):
        channel.send(WRITE)
    assert len(shimmed.received) == 1 and not channel.lost


HOSTS_DOING = {
    "no sense data": Answer(2),
    "busy": Answer(8),
    "unit attention for ever": UNIT_ATTENTION,
    "no status from the drive": fixed("05 21 04", "00 40 00 00"),
    "no ATA PASS-THROUGH": fixed("05 20 00"),
    "a field that the adapter refuses": fixed("05 24 00"),
    "no connection": Answer(host_status=NO_CONNECTION),
    "timed out early": Answer(host_status=TIMED_OUT),
    "host error": Answer(host_status=HOST_ERROR),
    "soft error": Answer(host_status=SOFT_ERROR),
    "reset": Answer(host_status=HOST_RESET),
    "reset, with stale sense data": replace(ABORTED, host_status=HOST_RESET),
    "the ioctl is refused": Answer(errno=errno.EPERM),
    "the ioctl fails": Answer(errno=errno.EIO),
}


@pytest.mark.parametrize("case", HOSTS_DOING)
def test_the_adapters_error_is_the_benchs(shimmed, channel, case):
    shimmed.adapter = lambda _: HOSTS_DOING[case]
    # Also where a refusal would be welcome.
    for check in (True, False):
        with pytest.raises(BenchError):
            channel.send(WRITE, check=check)
    assert channel.evidence.expected_failures == []
    if case != "unit attention for ever":
        assert shimmed.received.count(replace(WRITE, name=shimmed.received[0].name)) == 2


@pytest.mark.parametrize(("moved", "residual"), [(0, 4096), (0, 0), (3584, 512), (3584, 0)])
def test_a_short_read_is_not_zeroes_and_not_the_drives_fault(shimmed, channel, moved, residual):
    assert channel.send(READ).data == bytes(4096)
    shimmed.adapter = lambda _: Answer(data=bytes(moved), residual=residual)
    with pytest.raises(BenchError, match="less than 4096 bytes"):
        channel.send(READ)


@pytest.mark.parametrize(
    "answer",
    [Answer(), fixed("01 00 1d"), descriptor("01 00 1d"), descriptor("01 00 1d", "00" * 12)],
    ids=["no sense data", "fixed and zeroed", "no descriptor", "a zeroed descriptor"],
)
def test_a_success_without_registers_is_a_success(shimmed, channel, answer):
    shimmed.adapter = lambda _: answer
    assert channel.send(ata.flush()).ok


def test_a_timeout_at_the_deadline_is_a_hung_drive(shimmed, channel):
    shimmed.adapter = lambda _: time.sleep(0.02) or Answer(host_status=TIMED_OUT)
    with pytest.raises(DriveLost, match="hung"):
        channel.send(READ, 0.01)
    assert channel.lost


def test_no_connection_to_a_drive_that_the_kernel_then_drops_is_a_vanished_drive(shimmed, channel):
    shimmed.adapter = lambda _: Answer(host_status=NO_CONNECTION)
    channel.backend.listed = False
    with pytest.raises(DriveVanished):
        channel.send(READ)


IMAGE = Image("new.img", image_bytes("steady", "1.01"))


@quirky("unit-attention")
def test_a_drive_does_all_its_work_through_the_real_library(shimmed, drive):
    drive.write(8, DATA, fua=True)
    drive.reset()
    assert drive.read(8, 8) == DATA and drive.health().host_written_bytes == len(DATA)
    drive.trim(drive.blocks(8, 8))
    assert drive.read(8, 8) == bytes(len(DATA))
    for method in (
        "secure-erase",
        "enhanced-erase",
        "sanitize-block",
        "sanitize-crypto",
        "sanitize-overwrite",
    ):
        drive.write(8, DATA)
        drive.erase(method)
        assert drive.read(8, 8) != DATA, method
    drive.set_write_cache(False)
    assert not shimmed.device.write_cache
    assert drive.self_test().passed
    assert drive.update_firmware(IMAGE).after == "1.01"


@quirky("no-registers", "zeroed-registers")
def test_a_sanitize_that_could_not_be_followed_is_not_started(shimmed, drive):
    with pytest.raises(BenchError):
        drive.erase("sanitize-overwrite")
    assert shimmed.device.sanitize_state == "none"


def answer_activation_with(shimmed, answer):
    """The drive carries the command out, and the adapter then gives this answer for it."""

    def adapter(command):
        activations, own = shimmed.device.activations, shimmed.translate(command)
        return answer if shimmed.device.activations > activations else own

    shimmed.adapter = adapter


LOST_ANSWERS = pytest.mark.parametrize("case", ["no status from the drive", "reset", "soft error"])


@LOST_ANSWERS
def test_an_update_whose_answer_is_lost_is_judged_by_the_revision(shimmed, drive, case):
    answer_activation_with(shimmed, HOSTS_DOING[case])
    assert drive.update_firmware(IMAGE).after == "1.01"
    assert shimmed.device.activations == 1


@LOST_ANSWERS
@pytest.mark.parametrize("shimmed", ["fault=damage-accepted"], indirect=True)
def test_a_lost_answer_is_no_rejection_of_a_damaged_image(shimmed, drive, case):
    answer_activation_with(shimmed, HOSTS_DOING[case])
    # Either is right. The drive's own refusal would be a CommandFailed.
    with suppress(BenchError):
        drive.update_firmware(IMAGE.damaged())
    assert shimmed.device.activations == 1


def test_the_drives_own_refusal_is_a_rejection(shimmed, drive):
    with pytest.raises(CommandFailed, match=r"rejected.*command aborted"):
        drive.update_firmware(IMAGE.damaged())
    assert drive.identify().firmware == "STEADY"


def test_an_erase_is_not_sent_again_after_an_adapters_error(shimmed, drive):
    def adapter(command):
        erases = command.cdb[14] == Op.SECURITY_ERASE_UNIT
        return HOSTS_DOING["reset"] if erases else shimmed.translate(command)

    shimmed.adapter = adapter
    with pytest.raises(BenchError):
        drive.erase("secure-erase")
    assert [command.cdb[14] for command in shimmed.received].count(Op.SECURITY_ERASE_UNIT) == 1
