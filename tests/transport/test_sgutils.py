"""The real library, with its one call into the kernel replaced."""

import ctypes
import errno
from ctypes import c_int, c_void_p

import pytest

from ssdgate.backends.linux.transports.sgutils import Sgutils
from ssdgate.protocol.ata import commands as ata

ABORTED = bytes([0x72, 11, 0, 0, 0, 0, 0, 14, 9, 12, 0, 0x04, *[0] * 9, 0x51])
NO_REGISTERS = bytes([0x72, 11, 0, 0, 0, 0, 0, 0])


def send(host_status=0, sense=b"", moved=1024, residual=0, timeout_s=60):
    transport, memory = Sgutils(), {}
    library = transport._library
    library.set_scsi_pt_transport_err.argtypes = (c_void_p, c_int)

    def answer(request, *_):
        ctypes.memset(memory["data"], 0, moved)
        ctypes.memmove(memory["sense"], sense, len(sense))
        library.set_scsi_pt_transport_err(request, host_status)
        return 0

    library.set_scsi_pt_data_in = lambda _, address, length: memory.update(data=address)
    library.set_scsi_pt_sense = lambda _, address, length: memory.update(sense=address)
    library.get_scsi_pt_sense_len = lambda _: len(sense)
    library.get_scsi_pt_resid = lambda _: residual
    library.do_scsi_pt = answer
    return transport.send(-1, ata.wrap("read", ata.TaskFile(0x20, count=2), read_length=1024), timeout_s)


@pytest.mark.parametrize("sense", [b"", NO_REGISTERS])
@pytest.mark.parametrize(
    ("host_status", "expected"),
    [(1, errno.ENODEV), (2, errno.EAGAIN), (3, errno.ETIMEDOUT), (8, errno.EIO), (0xD, errno.EAGAIN)],
)
def test_a_command_that_the_adapter_failed_is_the_hosts_doing(host_status, sense, expected):
    reply = send(host_status, sense)
    assert (reply.ok, reply.errno) == (False, expected)


@pytest.mark.parametrize(("moved", "residual"), [(0, 1024), (0, 0), (512, 0), (1024, 512)])
def test_a_short_transfer_does_not_read_as_zeroes(moved, residual):
    assert send().data == bytes(1024)
    reply = send(moved=moved, residual=residual)
    assert (reply.ok, reply.errno, reply.data) == (False, errno.EIO, b"")


def test_a_refusal_that_the_kernel_marks_as_timed_out_is_the_drives_answer_if_it_came_in_time():
    reply = send(3, ABORTED, moved=0, residual=1024)
    assert (reply.ok, reply.errno, reply.registers.error) == (False, None, 0x04)
    assert send(3, ABORTED, timeout_s=0).errno == errno.ETIMEDOUT
    assert send(8, ABORTED).errno == errno.EIO
