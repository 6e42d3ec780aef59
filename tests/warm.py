"""`python -m MODULE` without its imports, which take most of a short run.

`serve FD` imports once and forks for each caller. `call FD MODULE ARGS...` stands in for the command: it
lends its streams, folder and environment, and exits as the run does. Signals to it are not passed on.
"""

import marshal
import os
import signal
import socket
import sys

# No plugin and no suite: pytest rewrites their asserts as it imports them. No polars: it starts threads.
_PRELOADED = (
    "pytest",
    "ssdgate.cli.main",
    "ssdgate.report.write",
    "ssdgate.report.progress",
    "ssdgate.backends.sim.backend",
    "ssdgate.run.coordinator",
    "ssdgate.run.current_test",
)


def _preload() -> None:
    import gc
    import importlib

    for module in _PRELOADED:
        importlib.import_module(module)
    importlib.import_module("ssdgate.registry").names("suites")  # scans the entry points once
    importlib.import_module("ssdgate.policy.load").load()
    page = importlib.import_module("ssdgate.report.page")
    page.templates.template(page.TEMPLATE)
    for model in importlib.import_module("ssdgate.record.base").Model.__subclasses__():
        model.model_rebuild()
    gc.freeze()


def _watch(child: int, caller: socket.socket) -> None:
    import threading

    def end_with_the_caller() -> None:
        caller.recv(1)
        os.kill(child, signal.SIGKILL)

    threading.Thread(target=end_with_the_caller, daemon=True).start()
    ended = os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    caller.send(b"%d" % (ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status))
    os.waitpid(child, 0)


def _run(request: bytes, reply: int, streams: list[int]) -> None:
    import runpy

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    child = os.fork()
    for number, stream in enumerate(streams):
        if not child:
            os.dup2(stream, number)
        os.close(stream)
    if child:
        try:
            _watch(child, socket.socket(fileno=reply))
        finally:
            os._exit(0)
    os.close(reply)
    sys.argv[:], folder, environment = marshal.loads(request)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path.insert(0, folder)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


def serve(requests: socket.socket) -> None:
    """Until the other end is closed."""
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    _preload()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, 2**20, 4)
        if not request:
            return None
        if not os.fork():
            requests.close()
            return _run(request, descriptors[0], descriptors[1:])
        for descriptor in descriptors:
            os.close(descriptor)


def call(requests: socket.socket, words: list[str]) -> int:
    ours, theirs = socket.socketpair()
    with theirs:
        request = marshal.dumps((words, os.getcwd(), dict(os.environ)))
        socket.send_fds(requests, [request], [theirs.fileno(), 0, 1, 2])
    if not (answer := ours.recv(16)):
        raise RuntimeError("the fork server has ended. SSDGATE_TESTS_COLD=1 runs the tests without it.")
    if (code := int(answer)) < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    return code


if __name__ == "__main__":
    connection = socket.socket(fileno=int(sys.argv[2]))
    if sys.argv[1] == "serve":
        serve(connection)
    else:
        sys.exit(call(connection, sys.argv[3:]))
