import pytest

from ssdgate import tools
from ssdgate.errors import Refused


@pytest.mark.parametrize(("tool", "package"), [("fio", "fio"), ("smartctl", "smartmontools")])
def test_a_missing_tool_names_its_package(monkeypatch, tmp_path, tool, package):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Refused, match=f"{tool} is not installed. Run `apt install {package}`"):
        tools.version(tool)


def test_a_tool_must_tell_its_version(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    fio = tmp_path / "fio"
    fio.touch(0o755)
    fio.write_text("#!/bin/sh\necho fio-3.33\n")
    assert tools.version("fio") == "3.33"
    fio.write_text("#!/bin/sh\necho no libaio >&2; exit 127\n")
    with pytest.raises(Refused, match=r"no libaio\. Install it again"):
        tools.version("fio")
