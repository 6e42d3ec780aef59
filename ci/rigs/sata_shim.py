"""`python -m ci.rigs.sata_shim SPEC TOOL [ARGS...]` runs a real tool on a simulated SATA drive."""

import argparse
import os
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ci.guest.errors import GuestError
from ci.guest.host import output_of, tool
from ssdgate.backends.sim.ata import controller as ata_controller
from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.errors import Refused
from ssdgate.protocol.commands import AtaCommand

_REQUEST, _ANSWER = struct.Struct("=3I16s"), struct.Struct("=6I64s")
_PATIENCE_S = 60


@dataclass(frozen=True)
class Answer:
    """What SG_IO gives back."""

    status: int = 0
    sense: bytes = b""
    data: bytes = b""
    host_status: int = 0
    residual: int = 0
    errno: int = 0
    """The ioctl itself fails with it."""


def build(folder: Path) -> Path:
    library = folder / "sg_shim.so"
    output_of("gcc", "-shared", "-fPIC", "-Wall", "-o", library, Path(__file__).with_name("sg_shim.c"))
    return library


class ShimmedDrive:
    """Programs that have `environment` find the drive at `node`."""

    def __init__(self, device: Device, node: str, environment: dict[str, str]) -> None:
        self.device, self.node, self.environment = device, node, environment
        self.received: list[AtaCommand] = []
        self.adapter: Callable[[AtaCommand], Answer] = self.translate
        """A test puts another in its place, to inject an answer."""

    def translate(self, command: AtaCommand) -> Answer:
        status, sense, data = ata_controller.translate(self.device, command)
        return Answer(status, sense, data, residual=command.read_length - len(data))

    def run(self, program: str, *words: str | Path) -> subprocess.CompletedProcess[str]:
        """The drive's node becomes the last word. `received` then holds this run's commands."""
        self.received = []
        return subprocess.run(
            [tool(program), *words, self.node],
            env={**os.environ, **self.environment, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=_PATIENCE_S,
        )

    def serve(self, server: socket.socket) -> None:
        with suppress(OSError):  # the server was shut down
            while True:
                with server.accept()[0] as link, link.makefile("rb") as stream:
                    length, sent, wanted, cdb = _REQUEST.unpack(stream.read(_REQUEST.size))
                    command = AtaCommand("through the shim", cdb[:length], stream.read(sent), wanted)
                    self.received.append(command)
                    it = self.adapter(command)
                    numbers = it.errno, it.status, it.host_status, it.residual, len(it.sense), len(it.data)
                    link.sendall(_ANSWER.pack(*numbers, it.sense) + it.data)


@contextmanager
def shimmed(device: Device, library: Path) -> Iterator[ShimmedDrive]:
    # A memfd, because for a file hdparm looks into the sysfs folder of the disk that holds it.
    with (
        open(os.memfd_create("simulated drive"), "wb") as memory,
        tempfile.TemporaryDirectory(prefix="ssdgate-shim-") as folder,
        socket.socket(socket.AF_UNIX) as server,
    ):
        memory.truncate(device.spec.capacity)
        server.bind(address := f"{folder}/socket")
        server.listen()
        node = f"/proc/{os.getpid()}/fd/{memory.fileno()}"
        drive = ShimmedDrive(device, node, {"LD_PRELOAD": str(library), "SG_SHIM": address})
        thread = threading.Thread(target=drive.serve, args=[server], daemon=True)
        thread.start()
        try:
            yield drive
        finally:
            server.shutdown(socket.SHUT_RDWR)
            thread.join()


def main() -> int:
    parser = argparse.ArgumentParser("python -m ci.rigs.sata_shim", description=__doc__)
    parser.add_argument("spec", metavar="SPEC", help="like sim:steady,interface=sata")
    parser.add_argument("program", metavar="TOOL", choices=("hdparm", "smartctl"))
    parser.add_argument("words", metavar="ARGS", nargs=argparse.REMAINDER, help="without a drive's name")
    arguments = parser.parse_args()
    if any(word.startswith("/dev/") for word in arguments.words):
        parser.error("the rig names the drive itself. Leave out the path under /dev.")
    try:
        if (spec := parse_spec(arguments.spec)).interface != "sata":
            parser.error("only a SATA drive can be served. Add interface=sata.")
        with tempfile.TemporaryDirectory() as folder, shimmed(Device(spec), build(Path(folder))) as drive:
            done = drive.run(arguments.program, *arguments.words)
    except (Refused, GuestError) as error:
        parser.error(str(error))
    print(done.stdout, *(f"CDB {command.cdb.hex(' ')}" for command in drive.received), sep="\n")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
