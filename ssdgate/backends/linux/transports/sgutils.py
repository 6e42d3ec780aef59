"""ATA PASS-THROUGH through the `scsi_pt` calls of sg3_utils' library."""

import ctypes
import errno
import math
import re
import time
from ctypes import c_char_p, c_int, c_void_p

from ssdgate import tools
from ssdgate.backends.linux.transports.base import Buffer, loaded_file
from ssdgate.protocol import sense
from ssdgate.protocol.commands import AtaCommand, Reply, host_error

_SENSE_LENGTH = 64
_SIGNATURES = {
    "destruct_scsi_pt_obj": (c_void_p,),
    "set_scsi_pt_cdb": (c_void_p, c_char_p, c_int),
    "set_scsi_pt_sense": (c_void_p, c_void_p, c_int),
    "set_scsi_pt_data_in": (c_void_p, c_void_p, c_int),
    "set_scsi_pt_data_out": (c_void_p, c_void_p, c_int),
    "do_scsi_pt": (c_void_p, c_int, c_int, c_int),
    "get_scsi_pt_status_response": (c_void_p,),
    "get_scsi_pt_resid": (c_void_p,),
    "get_scsi_pt_sense_len": (c_void_p,),
    "get_scsi_pt_transport_err": (c_void_p,),
    "get_scsi_pt_result_category": (c_void_p,),
}
_TRANSPORT_ERROR = 3
_ATA_ERROR = 0x01
# Any other status leaves the command's outcome unknown.
_HOST_STATUS = {
    0x01: errno.ENODEV,  # no connection
    0x02: errno.EAGAIN,  # bus busy
    0x03: errno.ETIMEDOUT,
    0x04: errno.ENODEV,  # bad target
    0x0C: errno.EAGAIN,  # retry at once
    0x0D: errno.EAGAIN,  # requeue
}


def _load() -> ctypes.CDLL:
    # The library's name carries its version, which `find_library` cannot guess.
    try:
        cache = tools.run(["/sbin/ldconfig", "-p"], 30).stdout.decode(errors="replace")
    except OSError:
        cache = ""
    for name in [*re.findall(r"^\s*(libsgutils2\S*)", cache, re.MULTILINE), "libsgutils2.so.2"]:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    raise tools.missing("libsgutils2")


def _despite_adapter(reply: Reply, host_status: int, in_time: bool) -> Reply:
    cause = _HOST_STATUS.get(host_status, errno.EIO)
    # Some kernels leave "timed out" on every command that the drive refused.
    if cause == errno.ETIMEDOUT and in_time and reply.registers and reply.registers.status & _ATA_ERROR:
        return reply
    return host_error(cause, f"the adapter gave status {host_status:#04x}")


class Sgutils:
    def __init__(self) -> None:
        self._library, self._buffer = _load(), Buffer()
        self._library.construct_scsi_pt_obj.restype = c_void_p
        for name, signature in _SIGNATURES.items():
            getattr(self._library, name).argtypes = signature
        self.tools = {"libsgutils2": loaded_file("libsgutils2").removeprefix("libsgutils2").lstrip("-.")}

    def send(self, descriptor: int, command: AtaCommand, timeout_s: float) -> Reply:
        library, (address, length) = self._library, self._buffer.load(command)
        sense_data = ctypes.create_string_buffer(_SENSE_LENGTH)
        request = library.construct_scsi_pt_obj()
        try:
            library.set_scsi_pt_cdb(request, command.cdb, len(command.cdb))
            library.set_scsi_pt_sense(request, sense_data, _SENSE_LENGTH)
            if length:
                attach = library.set_scsi_pt_data_out if command.payload else library.set_scsi_pt_data_in
                attach(request, address, length)
            deadline = time.monotonic() + timeout_s
            # This is 0 for an aborted command too: the status and the sense data say what happened.
            code = library.do_scsi_pt(request, descriptor, min(math.ceil(timeout_s), 2_000_000), 0)
            if code:
                return host_error(-code if code < 0 else errno.EINVAL)
            reply = sense.reply(
                library.get_scsi_pt_status_response(request),
                sense_data.raw[: library.get_scsi_pt_sense_len(request)],
                self._buffer.received(command),
            )
            # A command that never reached the drive has status 0 and no sense data, like a success.
            if library.get_scsi_pt_result_category(request) == _TRANSPORT_ERROR:
                reported = library.get_scsi_pt_transport_err(request)
                host_status = reported >> 8 or reported  # old versions put the driver's status below it
                return _despite_adapter(reply, host_status, time.monotonic() < deadline)
            reads = reply.ok and command.read_length
            if reads and (library.get_scsi_pt_resid(request) > 0 or self._buffer.ends_unwritten(command)):
                return host_error(errno.EIO, f"the adapter delivered less than {command.read_length} bytes")
            return reply
        finally:
            library.destruct_scsi_pt_obj(request)
