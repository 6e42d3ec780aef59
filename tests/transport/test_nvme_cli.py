import errno
import json
import sys
from pathlib import Path
from unittest import mock

import pytest

from ssdgate.backends.linux.transports import nvme_cli
from ssdgate.errors import Refused
from ssdgate.protocol.nvme import commands as nvme

READ = nvme.read(1, 7, 1, 512)
DATA = bytes(range(256)) * 2
# 2.5 prints its success line on stdout, and 2.15 brought --no-retries.
every_version = pytest.mark.parametrize("version", ["1.16", "2.3", "2.5", "2.13", "2.15", "3.0-rc1"])
every_family = pytest.mark.parametrize("version", ["1.16", "2.16", "3.0"])


class StandIn:
    """The transport, with a stand-in for the program and a plain file for the drive."""

    def __init__(self, folder, descriptor):
        self.folder, self.descriptor = folder, descriptor

    def stage(self, version, **answer):
        (self.folder / "scene.json").write_text(json.dumps({"version": version, **answer}))

    def send(self, version, command, timeout_s=30, data=DATA, **answer):
        self.stage(version, data=data.hex(), **answer)
        # Asking the program for its version would double the time of these tests.
        with mock.patch("ssdgate.tools.version", return_value=version):
            return nvme_cli.NvmeCli().send(self.descriptor, command, timeout_s)

    @property
    def sent(self):
        return json.loads((self.folder / "sent.json").read_text())


@pytest.fixture
def tool(tmp_path, monkeypatch):
    program = tmp_path / "nvme"
    source = Path(__file__).with_name("stand_in_nvme.py").read_text()
    program.write_text(f"#!{sys.executable} -IS\n{source}")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(nvme_cli, "_DEVICES", str(tmp_path))
    with open(tmp_path / "nvme7n1", "wb") as drive:
        yield StandIn(tmp_path, drive.fileno())


@every_version
def test_a_read_gives_the_data_and_the_result(tool, version):
    reply = tool.send(version, READ, result=0xAB)
    assert (reply.ok, reply.data, reply.result) == (True, DATA, 0xAB)
    expected = {"subcommand": "io-passthru", "node": str(tool.folder / "nvme7n1"), "opcode": "0x02"}
    expected |= {"namespace-id": "0x1", "cdw10": "0x7", "data-len": "512", "timeout": "30000"}
    assert tool.sent.items() >= expected.items()


@every_family
def test_a_write_carries_exactly_its_payload(tool, version):
    reply = tool.send(version, nvme.write(1, 0, DATA, 512, fua=True))
    assert (reply.ok, reply.data) == (True, b"")
    assert (tool.sent["payload"], tool.sent["cdw12"]) == (DATA.hex(), "0x40000000")


@every_version
def test_a_command_without_data_gives_its_result_and_is_never_resent(tool, version):
    reply = tool.send(version, nvme.get_write_cache(), result=1)
    assert (reply.ok, reply.data, reply.result) == (True, b"", 1)
    assert tool.sent["subcommand"] == "admin-passthru"
    assert not tool.sent.keys() & {"read", "write", "data-len"}
    assert ("no-retries" in tool.sent) == (version in ("2.15", "3.0-rc1"))


@every_family
def test_data_that_looks_like_a_message_stays_data(tool, version):
    data = b"IO Command Read is Success and result: 0x00000009\nNVMe status: No(0x2)\n".ljust(512)
    reply = tool.send(version, READ, data=data)
    assert (reply.ok, reply.data, reply.result) == (True, data, 0)


@every_family
def test_the_drive_s_status_is_no_host_error(tool, version):
    reply = tool.send(version, READ, status=0x4002)
    assert (reply.ok, reply.status, reply.errno, reply.words) == (False, 2, None, "invalid field (0x002)")


@every_family
@pytest.mark.parametrize("number", [errno.EINTR, errno.ENODEV], ids=errno.errorcode.get)
def test_a_host_error_keeps_its_errno(tool, version, number):
    reply = tool.send(version, READ, errno=number)
    assert (reply.ok, reply.status, reply.errno) == (False, None, number)


@pytest.mark.parametrize("version", ["1.16", "2.5", "2.16", "3.0"])
def test_short_data_is_a_host_error(tool, version):
    reply = tool.send(version, READ, data=DATA[:500])
    assert (reply.ok, reply.errno, reply.data) == (False, errno.EPROTO, b"")
    assert "500 bytes, not 512" in reply.words


@pytest.mark.parametrize(("code", "words"), [(0, "did not report a result"), (9, "nvme exited 9")])
def test_silence_is_no_success(tool, code, words):
    reply = tool.send("2.16", nvme.flush(1), exit=code)
    assert (reply.ok, reply.errno) == (False, errno.EPROTO)
    assert words in reply.words


def test_a_program_that_hangs_times_out(tool, monkeypatch):
    monkeypatch.setattr(nvme_cli, "_START_UP_S", 0.1)
    reply = tool.send("2.16", READ, timeout_s=0.1, sleep_s=20)
    assert (reply.ok, reply.errno) == (False, errno.ETIMEDOUT)


@pytest.mark.parametrize(("timeout_s", "option"), [(0, "1"), (5_000_000, str(2**31 - 1))])
def test_the_timeout_is_neither_the_default_nor_wrapped(tool, timeout_s, option):
    tool.send("2.16", READ, timeout_s=timeout_s)
    assert tool.sent["timeout"] == option


def test_3_0_sends_no_probes_and_gives_one_dword_of_result(tool):
    assert tool.send("3.0", nvme.flush(1), result=0x5_0000_0007).result == 7
    assert tool.sent.items() >= {"no-ioctl-probing": "", "output-format": "normal"}.items()


@pytest.mark.parametrize("replaced", [False, True])
def test_3_0_is_not_run_once_the_name_has_left_the_drive(tool, replaced):
    (tool.folder / "nvme7n1").unlink()
    if replaced:
        (tool.folder / "nvme7n1").touch()
    assert tool.send("3.0", READ).errno == errno.ENODEV
    assert not (tool.folder / "sent.json").exists()


def test_3_0_is_not_run_on_another_device_of_the_same_name(tool, monkeypatch):
    others = tool.folder / "others"
    others.mkdir()
    (others / "nvme7n1").touch()
    monkeypatch.setattr(nvme_cli, "_DEVICES", str(others))
    assert tool.send("3.0", READ).errno == errno.ENODEV
    assert not (tool.folder / "sent.json").exists()


def test_2_14_is_refused(tool):
    tool.stage("2.14")
    with pytest.raises(Refused, match=r"2\.14 sends an interrupted command again"):
        nvme_cli.NvmeCli()


def test_the_version_goes_into_the_record(tool):
    tool.stage("3.0-rc1")
    assert nvme_cli.NvmeCli().tools == {"nvme-cli": "3.0-rc1"}
