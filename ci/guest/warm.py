"""`ssdgate` without its imports, which take the emulated CPU some 15 s for each run. Runs in the guest.

`serve` imports once and forks for each caller. `call ARGS...` stands in for `ssdgate ARGS...`, and
the workers of a lot are forked in the same way.
"""

import marshal
import os
import signal
import socket
import sys

_ADDRESS = "/run/ssdgate-warm.sock"
_PRELOADED = (
    "ssdgate.cli.main",
    "ssdgate.cli.drives",
    "ssdgate.plugins.session",
    "ssdgate.cli.run",
    "ssdgate.cli.health",
    "ssdgate.backends.linux.backend",
    *(
        "ssdgate.plugins.hooks",
        "ssdgate.plugins.supervisor",
        "ssdgate.plugins.lot.worker",
        "ssdgate.plugins.lot.controller",
    ),
    *("ssdgate.drive.power", "ssdgate.fio.job_files.job"),
    *("email.parser", "execnet", "pdb"),
)
_WORKER = "--xdist-worker"


def _work() -> int:
    """What `python -c` does for execnet."""
    # Its parent is this server, not the session. It still ends when its input does.
    vars(sys.modules["ssdgate.plugins.lot.worker"])["die_with_parent"] = lambda _: lambda: None
    exec(eval(sys.stdin.readline()), {})
    return 0


def _run_for(caller: socket.socket) -> None:
    request, streams, _, _ = socket.recv_fds(caller, 2**20, 3)
    words, folder, environment = marshal.loads(request)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (child := os.fork()):
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        caller.close()
        os.chdir(folder)
        os.environ.update(environment)
        sys.exit(_work() if words == [_WORKER] else sys.modules["ssdgate.cli.main"].main(words))
    for stream in streams:
        os.close(stream)
    caller.send(b"%d" % child)
    caller.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    os._exit(0)


def serve() -> None:
    import gc
    import importlib

    from _pytest.config import default_plugins

    for module in (*_PRELOADED, *(f"_pytest.{plugin}" for plugin in default_plugins)):
        importlib.import_module(module)
    importlib.import_module("ssdgate.registry").names("suites")  # scans the entry points once
    importlib.import_module("ssdgate.policy.load").load()
    page = importlib.import_module("ssdgate.report.page")
    page.templates.template(page.TEMPLATE)
    for model in importlib.import_module("ssdgate.record.base").Model.__subclasses__():
        model.model_rebuild()
    worker = [sys.executable, "-I", "-S", __file__, "call", _WORKER]
    vars(sys.modules["execnet.gateway_io"])["popen_args"] = lambda _: worker
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.bind(_ADDRESS)
        server.listen()
        print("warm", flush=True)
        while True:
            with server.accept()[0] as caller:
                if not os.fork():
                    _run_for(caller)


def call(words: list[str]) -> int:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as server:
        server.connect(_ADDRESS)
        socket.send_fds(server, [marshal.dumps((words, os.getcwd(), dict(os.environ)))], [0, 1, 2])
        child = int(server.recv(16))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda sent, _: os.kill(child, sent))
        signal.signal(signal.SIGUSR1, lambda *_: os.kill(child, signal.SIGKILL))
        return int(server.recv(16))


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve()
    sys.exit(call(sys.argv[2:]))
