"""Runs inside the guest: starts the host's commands and reports on them, one JSON object a line.

It sleeps in select() between events, because the guest's one CPU is being used to time stalls.
"""

import contextlib
import fcntl
import glob
import json
import os
import select
import signal
import subprocess
import time
from typing import Any


class Agent:
    def __init__(self, port: int) -> None:
        self._port = port
        self._unread = b""
        self._running: dict[int, tuple[subprocess.Popen[bytes], int]] = {}
        self._pipes: dict[int, int] = {}

    def serve(self) -> None:
        woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(wake)
        self._send(event="ready")
        while True:
            ready, _, _ = select.select([self._port, woken, *self._pipes], [], [])
            for pipe in self._pipes.keys() & ready:
                self._forward(pipe)
            if woken in ready:
                os.read(woken, 4096)
                self._reap()
            if self._port in ready:
                data = os.read(self._port, 65536)
                if not data:
                    return
                *lines, self._unread = (self._unread + data).split(b"\n")
                for line in lines:
                    self._obey(json.loads(line))

    def _obey(self, request: dict[str, Any]) -> None:
        job = request["job"]
        if "command" in request:
            self._start(job, request["command"], request["env"])
        elif job in self._running:
            kill = os.killpg if request["group"] else os.kill
            with contextlib.suppress(ProcessLookupError):
                kill(self._running[job][0].pid, request["signal"])

    def _start(self, job: int, command: str, env: dict[str, str]) -> None:
        pipe, sink = os.pipe()
        os.set_blocking(pipe, False)
        # Unlike dash, bash replaces itself with the last command, so that the pid is the command's.
        process = subprocess.Popen(
            ["/bin/bash", "-c", command],
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            start_new_session=True,
        )
        os.close(sink)
        self._running[job] = process, pipe
        self._pipes[pipe] = job
        self._send(event="started", job=job, pid=process.pid)

    def _forward(self, pipe: int) -> None:
        try:
            data = os.read(pipe, fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ))
        except BlockingIOError:
            return
        if data:
            self._send(event="output", job=self._pipes[pipe], data=data.decode("latin-1"))
        else:
            del self._pipes[pipe]
            os.close(pipe)

    def _reap(self) -> None:
        for job, (process, pipe) in list(self._running.items()):
            if process.poll() is not None:
                # Not waiting for the end of the pipe: a child stuck on a dead drive may hold it open.
                if self._pipes.get(pipe) == job:
                    self._forward(pipe)
                del self._running[job]
                self._send(event="exited", job=job, returncode=process.returncode)

    def _send(self, **message: object) -> None:
        data = json.dumps(message).encode() + b"\n"
        while data:
            data = data[os.write(self._port, data) :]


def _open_port() -> int:
    """The port appears, and then connects, a moment after its driver has loaded."""
    while not (nodes := glob.glob("/dev/vport*")):
        time.sleep(0.01)
    return os.open(nodes[0], os.O_RDWR)


if __name__ == "__main__":
    Agent(_open_port()).serve()
