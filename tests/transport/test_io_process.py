import ctypes
import errno
from contextlib import closing

import pytest

from ssdgate.backends.linux.io_process import IoProcess
from ssdgate.backends.linux.rpc import Child
from ssdgate.errors import BenchError
from ssdgate.protocol.commands import NvmeCommand


def test_an_exception_in_the_child_keeps_its_traceback_and_the_child_lives(tmp_path):
    with closing(Child("ssdgate.backends.linux.io_process")) as child:
        with pytest.raises(
            BenchError, match=r"'namespace' raised AttributeError.*io_process.py:\d+"
        ) as raised:
            child.call(60, "namespace")
        assert "in namespace" in str(raised.value.__cause__)
        with pytest.raises(FileNotFoundError) as missing:
            child.call(60, "open", str(tmp_path / "gone"), 0, False)
        assert "in _open" in str(missing.value.__cause__)


def test_without_libnvme_the_kernel_is_called_directly(monkeypatch, tmp_path):
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name, **how: load(name and "libabsent.so", **how))
    io_process = IoProcess()
    assert io_process.load_transport(None) == {"nvme-transport": "ioctl"}
    with (tmp_path / "plain").open("w") as file:
        io_process._descriptor = file.fileno()
        assert io_process.send(NvmeCommand("identify", True, 6, read_length=4096), 1).errno == errno.ENOTTY
