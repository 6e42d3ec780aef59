"""The `nvme` or `sg_raw` arguments that send the same command."""

import math

from ssdgate.protocol.commands import AtaCommand, Command, NvmeCommand


def _nvme(command: NvmeCommand, node: str, timeout_s: float, payload_file: str) -> list[str]:
    # Long options only: the short ones changed their meaning between versions.
    line = ["nvme", "admin-passthru" if command.admin else "io-passthru", node]
    line += [f"--opcode={command.opcode:#04x}", f"--namespace-id={command.nsid:#x}"]
    line += [f"--{name}={word:#x}" for name, word in command.words.items() if word]
    if command.payload:
        line += [f"--data-len={len(command.payload)}", "--write", f"--input-file={payload_file}"]
    elif command.read_length:
        line += [f"--data-len={command.read_length}", "--read"]
    return [*line, f"--timeout={math.ceil(timeout_s * 1000)}"]


def _sg_raw(command: AtaCommand, node: str, timeout_s: float, payload_file: str) -> list[str]:
    line = ["sg_raw", f"--timeout={math.ceil(timeout_s)}"]
    if command.payload:
        line += [f"--send={len(command.payload)}", f"--infile={payload_file}"]
    elif command.read_length:
        line += [f"--request={command.read_length}"]
    return [*line, node, *command.cdb.hex(" ").split()]


def arguments(command: Command, node: str, timeout_s: float, payload_file: str) -> list[str]:
    if isinstance(command, NvmeCommand):
        return _nvme(command, node, timeout_s, payload_file)
    return _sg_raw(command, node, timeout_s, payload_file)
