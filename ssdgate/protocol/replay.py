"""The `nvme` or `sg_raw` arguments that send the same command."""

import math
import shlex

from ssdgate.protocol.commands import AtaCommand, BlockRequest, Command, NvmeCommand


def _nvme(
    command: NvmeCommand, node: str, timeout_s: float, payload_file: str, metadata_file: str
) -> list[str]:
    # Long options only: the short ones changed their meaning between versions.
    line = ["nvme", "admin-passthru" if command.admin else "io-passthru", node]
    line += [f"--opcode={command.opcode:#04x}", f"--namespace-id={command.nsid:#x}"]
    line += [f"--{name}={word:#x}" for name, word in command.words.items() if word]
    if command.payload:
        line += [f"--data-len={len(command.payload)}", "--write", f"--input-file={payload_file}"]
    elif command.read_length:
        line += [f"--data-len={command.read_length}", "--read"]
    if command.metadata:
        line += [f"--metadata-len={len(command.metadata)}", f"--metadata={metadata_file}"]
    # Zero would mean the kernel's default, and too much would wrap.
    return [*line, f"--timeout={min(max(1, math.ceil(timeout_s * 1000)), 2**31 - 1)}"]


def _sg_raw(command: AtaCommand, node: str, timeout_s: float, payload_file: str) -> list[str]:
    line = ["sg_raw", f"--timeout={math.ceil(timeout_s)}"]
    if command.payload:
        line += [f"--send={len(command.payload)}", f"--infile={payload_file}"]
    elif command.read_length:
        line += [f"--request={command.read_length}"]
    return [*line, node, *command.cdb.hex(" ").split()]


def arguments(
    command: Command, node: str, timeout_s: float, payload_file: str, metadata_file: str = "metadata.bin"
) -> list[str]:
    if isinstance(command, NvmeCommand):
        return _nvme(command, node, timeout_s, payload_file, metadata_file)
    return _sg_raw(command, node, timeout_s, payload_file)


def block_request(request: BlockRequest, node: str) -> str:
    """A write is replayed with random data."""
    offset, length = request.offset, request.length
    lines = {
        "discard": ["blkdiscard", "--force", f"--offset={offset}", f"--length={length}", node],
        "read": ["dd", f"if={node}", "iflag=direct,skip_bytes", f"skip={offset}", f"bs={length}", "count=1"],
        "write": [
            *("dd", "if=/dev/urandom", f"of={node}", "iflag=fullblock", "oflag=direct,seek_bytes"),
            *("conv=nocreat", f"seek={offset}", f"bs={length}", "count=1"),
        ],
    }
    return shlex.join(lines[request.operation])
