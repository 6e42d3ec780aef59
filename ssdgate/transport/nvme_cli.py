"""NVMe passthrough through the `nvme` program, versions 1.16 to 3.0. It is slow, and its timings include its start."""

import errno
import os
import re
import tempfile

from ssdgate import tools
from ssdgate.errors import Refused
from ssdgate.protocol import nvme_status
from ssdgate.protocol.commands import NvmeCommand, Reply, host_error
from ssdgate.transport import replay

_STATUS = re.compile(r"NVMe status:.*\((?:0x)?([0-9a-fA-F]+)\)\s*$", re.MULTILINE)
_RESULT = re.compile(r"result\s*:\s*(?:0x)?([0-9a-fA-F]+)")
_START_UP_S = 3.0


class NvmeCli:
    def __init__(self) -> None:
        self._program, written = tools.locate("nvme"), tools.version("nvme")
        self.tools = {"nvme-cli": written}
        self._version = tuple(map(int, re.findall(r"\d+", written)[:2]))
        if self._version == (2, 14):
            raise Refused(
                "nvme-cli 2.14 sends an interrupted command again, and cannot be told not to. "
                "Install another version, or libnvme."
            )

    def _arguments(self, descriptor: int, command: NvmeCommand, timeout_s: float, payload: str) -> list[str]:
        node = f"/proc/{os.getpid()}/fd/{descriptor}"
        line = [self._program, *replay.arguments(command, node, timeout_s, payload)[1:], "--raw-binary"]
        if self._version < (2, 0) and not command.payload and not command.read_length:
            line.append("--read")  # 1.x wants a direction even without data
        if self._version >= (2, 15):
            line.append("--no-retries")
        if self._version >= (3, 0):
            # It prints the result only on request, and takes defaults from a file in /etc.
            line += ["--verbose", "--output-format=normal"]
        return line

    def send(self, descriptor: int, command: NvmeCommand, timeout_s: float) -> Reply:
        # A file of the exact size: from a pipe, a short read would go unnoticed.
        with tempfile.NamedTemporaryFile(prefix="ssdgate-") as file:
            file.write(command.payload)
            file.flush()
            line = self._arguments(descriptor, command, timeout_s, file.name)
            # Verbose output would mix with the data.
            to_file = bool(command.read_length) and self._version >= (3, 0)
            try:
                output = tools.run(line + [f"--input-file={file.name}"] * to_file, timeout_s + _START_UP_S)
            except TimeoutError:
                return host_error(errno.ETIMEDOUT)
            data = file.read() if to_file else output.stdout
        return _reply(command, output, data)


def _reply(command: NvmeCommand, output: tools.Output, data: bytes) -> Reply:
    if status := _STATUS.search(output.stderr):
        return nvme_status.reply(int(status[1], 16))
    said = output.stderr.strip()
    if output.code:
        causes = [number for number in errno.errorcode if said.endswith(os.strerror(number))]
        return host_error(causes[0] if causes else errno.EPROTO, said[-200:] or f"nvme exited {output.code}")
    if command.read_length and len(data) != command.read_length:
        return host_error(errno.EPROTO, f"nvme gave {len(data)} bytes, not {command.read_length}")
    result = _RESULT.search(said if command.read_length else said + output.stdout.decode(errors="replace"))
    if not result:
        return host_error(errno.EPROTO, f"nvme did not report the command's result: {said[-200:]}")
    return nvme_status.reply(0, data[: command.read_length], int(result[1], 16))
