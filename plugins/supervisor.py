"""Runs the session in a child process, so that no way of leaving it can exit 0 without a verdict."""

import contextlib
import mmap
import os
import signal
import sys
import traceback
from typing import NoReturn

import pytest

from ssdgate.tools import die_with_parent

from .signals import STOP_SIGNALS, interrupt_once

_INCONCLUSIVE = 3
_CODE, _ENDED = 0, 1


def _child(config: pytest.Config, shared: mmap.mmap) -> NoReturn:
    try:
        interrupt_once()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        from .session import run_session

        run_session(config, lambda code: shared.__setitem__(_CODE, code))
        shared[_ENDED] = True
    except KeyboardInterrupt:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(0)


def supervise(config: pytest.Config) -> int:
    shared = mmap.mmap(-1, 2)
    shared[_CODE] = _INCONCLUSIVE
    sys.stdout.flush()
    sys.stderr.flush()
    arm = die_with_parent()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    child = os.fork()
    if not child:
        arm()
        _child(config, shared)
    handlers = {
        number: signal.signal(number, lambda sent, _: os.kill(child, sent)) for number in STOP_SIGNALS
    }
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    try:
        # Without reaping, so that a late signal cannot reach another process of that number.
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    os.waitpid(child, 0)
    if not shared[_ENDED]:
        print("ssdgate: the run was cut short, so it cannot pass.", file=sys.stderr)
        return shared[_CODE] or _INCONCLUSIVE
    return shared[_CODE]
