import ctypes

import pytest

from ssdgate import tools
from ssdgate.backends.linux.ext4 import Ext4
from ssdgate.backends.linux.transports import libnvme, nvme_cli, sgutils
from ssdgate.bench.file import Host
from ssdgate.bench.ssh import require_ready
from ssdgate.errors import Refused

NEEDS = {
    "fio": (lambda: tools.version("fio"), "fio", "fio"),
    "smartctl": (lambda: tools.version("smartctl"), "smartmontools", "smartmontools"),
    "mkfs.ext4": (lambda: Ext4("made-up", (), 1), "e2fsprogs", "e2fsprogs"),
    "ssh": (lambda: require_ready(Host("rack", "rack.invalid")), "openssh-client", "openssh-clients"),
    "nvme": (nvme_cli.NvmeCli, "nvme-cli", "nvme-cli"),
    "libnvme": (libnvme.Libnvme, "libnvme1", "libnvme"),
    "libsgutils2": (sgutils.Sgutils, "sg3-utils", "sg3_utils"),
}


@pytest.mark.parametrize("tool", tools._PACKAGES)
def test_a_missing_tool_names_its_debian_and_fedora_package(monkeypatch, tmp_path, tool):
    def absent(name, **_):
        raise OSError(f"{name}: cannot open shared object file")

    use, debian, fedora = NEEDS[tool]
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(ctypes, "CDLL", absent)
    with pytest.raises(Refused) as refusal:
        use()
    wanted = f"{tool} is not installed. Run `apt install {debian}` or `dnf install {fedora}`."
    assert wanted in str(refusal.value)


def test_a_tool_must_tell_its_version(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    fio = tmp_path / "fio"
    fio.touch(0o755)
    fio.write_text("#!/bin/sh\necho fio-3.33\n")
    assert tools.version("fio") == "3.33"
    fio.write_text("#!/bin/sh\necho no libaio >&2; exit 127\n")
    with pytest.raises(Refused, match=r"no libaio\. Install it again"):
        tools.version("fio")
