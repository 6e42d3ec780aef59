"""The real library, with its one call into the kernel replaced."""

import errno
from ctypes import c_int, c_void_p

import pytest

from ssdgate.protocol import ata
from ssdgate.transport.sgutils import Sgutils


@pytest.mark.parametrize(
    ("host_status", "expected"), [(0, None), (1, errno.ENODEV), (3, errno.ETIMEDOUT), (7, errno.EIO)]
)
def test_a_command_that_the_adapter_failed_is_no_success(host_status, expected):
    transport = Sgutils()
    library = transport._library
    library.set_scsi_pt_transport_err.argtypes = (c_void_p, c_int)

    def answer(request, *_):
        library.set_scsi_pt_transport_err(request, host_status)
        return 0

    library.do_scsi_pt = answer
    reply = transport.send(-1, ata.identify(), 1)
    assert (reply.ok, reply.errno) == (expected is None, expected)
