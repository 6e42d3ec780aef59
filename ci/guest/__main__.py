"""`python -m ci.guest ARGS...` runs `ssdgate ARGS...` in a guest with the drives GUESTNVME and GUESTSATA.

The guest writes to the current folder and to the one that `--out` or `--resume` names.
"""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from shlex import join, quote

from ci.guest import Guest, GuestError
from ci.guest.drives import default_drives

REFUSED, INCONCLUSIVE = 2, 3  # as ssdgate exits, so that a broken guest never reads as a failed drive


def main(args: Sequence[str]) -> int:
    here = Path.cwd()
    if here == Path("/"):
        print("ci.guest: the guest writes to the current folder; run it anywhere but in /", file=sys.stderr)
        return REFUSED
    try:
        with _outside_folder(args, here) as more, Guest(default_drives(), writable=[here, *more]) as guest:
            return _relay(guest, f"cd {quote(str(here))} && exec {join(['ssdgate', *args])}")
    except (GuestError, OSError) as error:
        print(f"ci.guest: {error}", file=sys.stderr)
        return INCONCLUSIVE
    except KeyboardInterrupt:
        return INCONCLUSIVE


def _relay(guest: Guest, command: str) -> int:
    process = guest.start(command)

    def forward(number: int, _frame: object) -> None:
        # The first signal lets ssdgate finish its record; a second one stops the guest.
        signal.signal(number, signal.default_int_handler)
        process.signal(number, group=number == signal.SIGINT)

    signal.signal(signal.SIGINT, forward)
    signal.signal(signal.SIGTERM, forward)
    for text in process.follow():
        print(text, end="", flush=True)
    returncode = process.wait().returncode
    return returncode if returncode >= 0 else 128 - returncode


@contextmanager
def _outside_folder(args: Sequence[str], here: Path) -> Iterator[list[Path]]:
    """The run's folder, if it lies outside the current one. It must exist to be shared."""
    folder = _run_folder(args)
    if folder is None or folder.is_relative_to(here):
        yield []
        return
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield [folder]
    finally:
        if is_new:
            with suppress(OSError):  # it stays if anything was written
                folder.rmdir()


def _run_folder(args: Sequence[str]) -> Path | None:
    for word, following in zip(args, [*args[1:], ""], strict=False):
        option, _, value = word.partition("=")
        if option in ("--out", "--resume"):
            return Path(value or following).resolve()
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
