"""What the tests share: runs in a subprocess, a simulated drive that looks real, and made-up pages."""

import json
import os
import socket
import subprocess
import sys
import textwrap
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import pytest

from ssdgate.access.channel import Channel
from ssdgate.access.evidence import Evidence
from ssdgate.access.guard import Permissions
from ssdgate.backends.sim.backend import open_simulated
from ssdgate.drive.drive import Drive
from ssdgate.interfaces.open import open_interface
from ssdgate.policy import load
from ssdgate.protocol.commands import NvmeCommand, Reply

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"
SMALL = "sim:steady,capacity=1GB"
SERIAL = "S5XANG0R123456"
_HANG_S = 300
_WARM = str(Path(__file__).with_name("warm.py"))


def sample(name: str) -> Path:
    """Other people's captures are read in place."""
    if not SAMPLES.is_dir():
        pytest.skip(f"the field samples are not part of the repository, and {SAMPLES} is absent")
    return SAMPLES / name


def page(length: int, fields: dict[int, bytes], base: bytes = b"") -> bytes:
    """Zeroes, or `base`, with the given bytes at the given offsets."""
    built = bytearray(base.ljust(length, b"\0"))
    for offset, raw in fields.items():
        built[offset : offset + len(raw)] = raw
    return bytes(built)


def little(value: int, length: int) -> bytes:
    return value.to_bytes(length, "little")


def ata_text(text: str, length: int) -> bytes:
    raw = text.ljust(length).encode()
    return b"".join(raw[at : at + 2][::-1] for at in range(0, length, 2))


def sealed(identify_page: bytes) -> bytes:
    """An IDENTIFY DEVICE page with a right checksum."""
    body = identify_page[:510] + b"\xa5"
    return body + bytes([-sum(body) % 256])


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    folder: Path

    @cached_property
    def record(self) -> dict:
        return json.loads((self.folder / "result.json").read_text())

    @property
    def junit(self) -> ElementTree.Element:
        return ElementTree.parse(self.folder / "junit.xml").getroot()

    @property
    def outcomes(self) -> list[str]:
        return [test["outcome"] for test in self.record["tests"]]

    def test(self, name: str) -> dict:
        (found,) = (test for test in self.record["tests"] if test["id"].endswith(f"::{name}"))
        return found

    def assert_verdict(self, verdict: str) -> None:
        """The exit code, the record and junit.xml must agree."""
        assert self.code == {"pass": 0, "fail": 1, "inconclusive": 3}[verdict], self.stdout + self.stderr
        assert self.record["verdict"] == self.record["drives"][0]["verdict"] == verdict
        red = [case for tag in ("failure", "error") for case in self.junit.iter(tag)]
        assert bool(red) == (verdict != "pass")
        assert "Traceback" not in self.stderr

    def assert_refused(self, *words: str) -> None:
        said = self.stdout + self.stderr
        assert self.code == 2, said
        assert "Traceback" not in said
        for word in words:
            assert word in said


def broken_checks(test: dict) -> list[str]:
    return [check["name"] for check in test["checks"] if check["passed"] is False]


def _environment(bytecode: Path) -> dict[str, str]:
    ours = ("PYTEST_", "PYTHONDONTWRITEBYTECODE", "FORCE_COLOR", "TTY_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    # Compiling every module anew would take most of each run.
    return kept | {"PYTHONPYCACHEPREFIX": str(bytecode)}


class ForkServer:
    """Runs of `python -m` that share one set of imports. It starts with the first."""

    def __init__(self, bytecode: Path) -> None:
        self.environment = _environment(bytecode)
        self.socket, self._theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._server: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()

    def stand_in(self) -> list[str]:
        """Takes the place of `python -m`, in a process that inherits `socket`."""
        with self._starting:
            if not self._server:
                with self._theirs:
                    self._server = subprocess.Popen(
                        [sys.executable, _WARM, "serve", str(self._theirs.fileno())],
                        env=self.environment,
                        pass_fds=[self._theirs.fileno()],
                        # Python sets its streams up by their kind, which must be that of a run's.
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE,
                    )
        return [sys.executable, "-I", "-S", _WARM, "call", str(self.socket.fileno())]

    @property
    def alive(self) -> bool:
        return not self._server or self._server.poll() is None

    def close(self) -> None:
        self.socket.close()
        self._theirs.close()
        if self._server:
            self._server.kill()
            sys.stderr.write(self._server.communicate()[1].decode(errors="replace"))


class Project:
    """A user's folder. Runs need a process of their own, because the plugin forks.

    Runs of the product are forked from a server, if that has the same environment. A test of
    imports, memory or the hash seed sets `server` to None. `start` always gives a new interpreter.
    """

    def __init__(self, folder: Path, bytecode: Path, server: ForkServer | None = None) -> None:
        self.folder, self.server = folder, server
        self._environment = _environment(bytecode)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(textwrap.dedent(text))

    def _spawn(self, words: list[str], inherited: tuple[int, ...] = ()) -> subprocess.Popen[str]:
        return subprocess.Popen(
            words,
            cwd=self.folder,
            env=self._environment,
            pass_fds=inherited,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def start(self, module: str, *words: str) -> subprocess.Popen[str]:
        return self._spawn([sys.executable, "-m", module, *words])

    def _fork(self, module: str, *words: str) -> subprocess.Popen[str]:
        server = self.server
        if not (server and server.alive and server.environment == self._environment):
            return self.start(module, *words)
        return self._spawn([*server.stand_in(), module, *words], (server.socket.fileno(),))

    def finish(self, process: subprocess.Popen[str], out: str = "out") -> Run:
        try:
            stdout, stderr = process.communicate(timeout=_HANG_S)
        finally:
            process.kill()
        return Run(process.returncode, stdout, stderr, self.folder / out)

    def ssdgate(self, *words: str) -> Run:
        return self.finish(self._fork("ssdgate", *words))

    def pytest(self, *words: str) -> Run:
        # Without a drive, what the plugin imports is the point.
        start = self._fork if any(word.startswith("--drive") for word in words) else self.start
        return self.finish(start("pytest", "-p", "no:cacheprovider", *words))

    def gate(self, *words: str, drive: str = SMALL, through: str = "ssdgate", out: str = "out") -> Run:
        """`ssdgate run`, or with through="pytest", `pytest --drive`."""
        words = (f"--drive={drive}", f"--out={out}", *words)
        run = self.ssdgate("run", *words) if through == "ssdgate" else self.pytest(*words)
        return replace(run, folder=self.folder / out)


class Disguised:
    """A simulated backend that the guard takes for a real one. It keeps all that reaches it."""

    def __init__(self, spec: str, namespaces=(1,), detached=(), format_attributes: int = 0) -> None:
        self._simulated = open_simulated(spec)
        self.address = replace(self._simulated.address, serial=SERIAL, node="/dev/made-up", simulated=False)
        self.serial = SERIAL
        """What the drive answers."""
        self.namespaces, self._detached, self._format_attributes = namespaces, detached, format_attributes
        self.received, self.claimed = [], []
        self.answer: Reply | Exception | None = None
        """Takes the place of the drive's own."""

    def __getattr__(self, name: str):
        return getattr(self._simulated, name)

    def _receive(self, what) -> None:
        self.received.append(what)
        if isinstance(self.answer, Exception):
            raise self.answer

    def send(self, command, timeout_s: float) -> Reply:
        self._receive(command)
        if self.answer is not None:
            return self.answer
        reply = self._simulated.send(command, timeout_s)
        if isinstance(command, NvmeCommand):
            is_identify = command.admin and command.opcode == 0x06
            return self._nvme_identify(command.cdw10, reply) if is_identify else reply
        if command.cdb[14] == 0xEC:
            return replace(reply, data=sealed(page(512, {20: ata_text(self.serial, 20)}, reply.data)))
        return reply

    def _nvme_identify(self, what: int, reply: Reply) -> Reply:
        if what == 0x01:
            fields = {4: self.serial.ljust(20).encode(), 256: b"\x0e", 516: b"\x20"}
            fields[524] = bytes([self._format_attributes])
            return replace(reply, data=page(4096, fields, reply.data))
        if what in (0x02, 0x10):
            if self.namespaces is None:
                return Reply(False, "invalid field")
            listed = [*self.namespaces, *(self._detached if what == 0x10 else ())]
            return Reply(True, "success", page(4096, {0: b"".join(little(each, 4) for each in listed)}))
        return reply

    def start(self, load, folder: Path, no_progress_s: float):
        self._receive(load)
        return self._simulated.start(load, folder, no_progress_s)

    def smartctl(self, timeout_s: float) -> str:
        self._receive("smartctl")
        return self._simulated.smartctl(timeout_s)

    def claim_namespace(self, namespace: int) -> None:
        self.claimed.append(namespace)


class Rig:
    """A Drive on a Disguised backend, in this process. `backend.received` starts empty."""

    def __init__(
        self,
        folder: Path,
        spec: str = SMALL,
        *,
        erase=(SERIAL,),
        sanitize=(),
        firmware=(),
        reformat=(),
        **disguise,
    ) -> None:
        self.backend = Disguised(spec, **disguise)
        self.channel = Channel(
            self.backend, Permissions(erase, sanitize, firmware, reformat=reformat), load.load().deadlines
        )
        self.drive = Drive(self.channel, open_interface(self.channel), "seed")
        self.channel.evidence = Evidence(folder, self.backend.address.node, self.backend.now())
        self.backend.received.clear()
