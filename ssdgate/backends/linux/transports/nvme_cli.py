"""NVMe passthrough through the `nvme` program, 1.16 to 3.0. It is slow, and its timings include its start."""

import errno
import os
import re
import tempfile
from dataclasses import replace

from ssdgate import tools
from ssdgate.errors import Refused
from ssdgate.protocol import replay
from ssdgate.protocol.commands import NvmeCommand, Reply, host_error
from ssdgate.protocol.nvme import status as nvme_status

_STATUS = re.compile(r"NVMe status:.*\((?:0x)?([0-9a-fA-F]+)\)\s*$", re.MULTILINE)
_SUCCESS = re.compile(rb"(?:Admin|IO) Command .* is Success and result: 0x([0-9a-f]+)\n")
_START_UP_S = 3.0
_DEVICES = "/dev"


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

    def _node(self, descriptor: int) -> str | None:
        """None if no path that the program takes leads to the open device."""
        held = f"/proc/{os.getpid()}/fd/{descriptor}"
        if self._version < (3, 0):
            return held
        # 3.0 keeps only the last part of a path, and opens that name in /dev.
        node = os.path.join(_DEVICES, os.path.basename(os.readlink(held)))
        return node if os.path.exists(node) and os.path.samefile(node, held) else None

    def _options(self, command: NvmeCommand, data_file: str) -> list[str]:
        options = []
        if self._version >= (2, 15):
            options.append("--no-retries")
        if self._version >= (3, 0):
            # It prints the result only on request, takes defaults from /etc, and may send probes of its own.
            options += ["--verbose", "--output-format=normal", "--no-ioctl-probing"]
        if command.read_length:
            # Verbose output would mix with the data, and 1.x cannot write to a file.
            options.append(f"--input-file={data_file}" if self._version >= (3, 0) else "--raw-binary")
        return options

    def send(self, descriptor: int, command: NvmeCommand, timeout_s: float) -> Reply:
        node = self._node(descriptor)
        if node is None:
            return host_error(errno.ENODEV, "the drive's node has gone, or is now another device")
        # A file of the exact size: from a pipe, a short read would go unnoticed.
        with (
            tempfile.NamedTemporaryFile(prefix="ssdgate-", buffering=0) as file,
            tempfile.NamedTemporaryFile(prefix="ssdgate-", buffering=0) as metadata,
        ):
            file.write(command.payload)
            metadata.write(command.metadata if command.payload else b"")
            _, *arguments = replay.arguments(command, node, timeout_s, file.name, metadata.name)
            line = [self._program, *arguments, *self._options(command, file.name)]
            try:
                output = tools.run(line, timeout_s + _START_UP_S)
            except TimeoutError:
                return host_error(errno.ETIMEDOUT)
            reply = _reply(command, output, file.read() if self._version >= (3, 0) else None)
            return replace(reply, metadata=metadata.read())


def _failure(output: tools.Output) -> Reply:
    # The exit code says nothing of the cause, but the message ends with its name.
    said = output.stderr.strip()
    lines = said.splitlines()
    causes = (number for line in lines for number in errno.errorcode if line.endswith(os.strerror(number)))
    return host_error(next(causes, errno.EPROTO), said[-200:] or f"nvme exited {output.code}")


def _reply(command: NvmeCommand, output: tools.Output, from_file: bytes | None) -> Reply:
    if status := _STATUS.search(output.stderr):
        return nvme_status.reply(int(status[1], 16))
    if output.code:
        return _failure(output)
    success, data = _SUCCESS.search(output.stderr.encode()), output.stdout
    if from_file is not None:
        success, data = success or _SUCCESS.search(output.stdout), from_file
    elif not success and (success := _SUCCESS.match(data)):
        data = data[success.end() :]  # 2.5 prints the line before the data
    if not success:
        return host_error(errno.EPROTO, f"nvme did not report a result. {output.stderr[-200:]}".strip())
    if command.read_length and len(data) != command.read_length:
        return host_error(errno.EPROTO, f"nvme gave {len(data)} bytes, not {command.read_length}")
    return nvme_status.reply(0, data[: command.read_length], int(success[1], 16) & 0xFFFFFFFF)
