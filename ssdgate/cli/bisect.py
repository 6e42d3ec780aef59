"""`ssdgate bisect`: flashes and tests its way to the first bad image."""

import argparse
import contextlib
import os
import secrets
import shlex
import signal
from pathlib import Path

from ssdgate.bisect import inputs
from ssdgate.bisect.model import MOST_REPEATS, STATE, Bisection, Request, open_bisection
from ssdgate.bisect.runner import Runner
from ssdgate.bisect.search import Search
from ssdgate.errors import Refused, SsdgateError
from ssdgate.record import folder as run_folder
from ssdgate.record.verdict import EXIT_CODES
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.run import options
from ssdgate.text import one_line, warn

_PASSED_ON = (
    "--drive",
    "--bench",
    "--expect-firmware",
    "--transport",
    "--policy",
    "--set",
    "--job-var",
    "--label",
)
_OWN_HELP = {
    "--drive": "the SSD to flash: a serial number, a device path, or sim:PROFILE",
    "--expect-firmware": "all images report this revision, so trust the drive's status for each flash",
    "--seed": "the seed of each image's first run; each repeat takes the next number",
    "--out": "where to keep the search and its runs (default: a new folder under runs/)",
    "--resume": "go on with an interrupted search; give the permissions again",
}


def declare(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TEST... --drive DRIVE --images IMAGE... [options]"
    parser.epilog = "exit codes: 0 the first bad image was found, 2 refused before any write, 3 no answer"
    parser.add_argument("tests", nargs="*", metavar="TEST", help="a suite, a test, a plan or a path")
    parser.add_argument(
        "--images", action="extend", nargs="+", metavar="IMAGE", help="the firmware images, the oldest first"
    )
    parser.add_argument(
        "--regression", action="store_true", help="an image that is worse than the first one is bad too"
    )
    parser.add_argument("--repeat", metavar="N", help="an image is good only after N runs (default: 1)")
    for flag in (*_PASSED_ON, *options.PERMISSIONS, "--seed", "--out", "--resume"):
        declared = options.OPTIONS[flag] | ({"help": _OWN_HELP[flag]} if flag in _OWN_HELP else {})
        parser.add_argument(flag, dest=options.destination(flag), **declared)  # type: ignore[arg-type]
    parser.add_argument("--json", action="store_true", help="print JSON; the runs then print to stderr")


def _number(flag: str, written: str | None, least: int, most: int) -> int | None:
    if written is None:
        return None
    if not (written.isascii() and written.isdigit() and len(written) <= 15 and least <= int(written) <= most):
        raise Refused(
            f"{flag} {written!r} is not a whole number from {least} to {most}. Write it like {flag} 7."
        )
    return int(written)


def _passed_on(arguments: argparse.Namespace) -> dict[str, list[str]]:
    given: dict[str, list[str]] = {}
    for flag, _, value in (word.partition("=") for word in options.as_words(arguments, _PASSED_ON)):
        given.setdefault(flag, []).append(value)
    return given


def _start(arguments: argparse.Namespace, seed: int | None, repeat: int | None) -> tuple[Bisection, Path]:
    tests, images, given = arguments.tests, arguments.images or [], _passed_on(arguments)
    if not tests:
        raise Refused("no test was named. Name a suite or a test before --images, such as integrity.")
    inputs.require_one_drive(given)
    request = Request(
        sha256=inputs.image_sums(images),
        policy_sha256=inputs.policy_sum(tests, given),
        working_folder=os.getcwd(),
        tests=tests,
        images=images,
        options=given,
        seed=secrets.randbelow(10**6) if seed is None else seed,
        repeat=repeat or 1,
        regression=arguments.regression,
    )
    state, default = Bisection(request=request), run_folder.default_folder()
    try:
        state.model_dump_json()
    except ValueError:
        raise Refused("a path or an option is not valid UTF-8, so it cannot be kept. Rename it.") from None
    if warning := inputs.order_warning(images):
        warn(warning)
        state.warn(warning)
    folder = Path(arguments.ssdgate_out or default.with_name(f"{default.name}-bisect")).absolute()
    run_folder.require_usable(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    run_folder.lock(folder)
    if (folder / STATE).exists():
        raise Refused(f"{folder} already holds a search. Choose another --out, or go on with --resume.")
    return state, folder


def _resume(arguments: argparse.Namespace, seed: int | None, repeat: int | None) -> tuple[Bisection, Path]:
    """The first command line may be given again, and nothing else."""
    folder = Path(arguments.ssdgate_resume).absolute()
    run_folder.lock(folder)
    state = open_bisection(folder)
    request, out = state.request, arguments.ssdgate_out
    if request.options.keys() - set(_PASSED_ON) or any(word.startswith(("-", "@")) for word in request.tests):
        raise Refused(f"{folder / STATE} has an option that a search does not keep. Start a new search.")
    pairs = {
        "the tests": (arguments.tests or None, request.tests),
        "--images": (arguments.images, request.images),
        "--seed": (seed, request.seed),
        "--repeat": (repeat, request.repeat),
        "--regression": (arguments.regression or None, request.regression),
        "--out": (out and Path(out).resolve(), folder.resolve()),
        **{flag: (values, request.options.get(flag)) for flag, values in _passed_on(arguments).items()},
    }
    if changed := [name for name, (now, before) in pairs.items() if now not in (None, before)]:
        raise Refused(f"a resumed search cannot change {changed[0]}. Give only --resume and the permissions.")
    with contextlib.suppress(OSError):
        os.chdir(request.working_folder)
    inputs.require_one_drive(request.options)
    inputs.require_unchanged(request, request.images)
    return state, folder


def _left_with(state: Bisection) -> str:
    if state.subject and state.subject.simulated:
        return "The drive is simulated, so it keeps no firmware."
    if not (left := state.left_with).revision:
        return "It is not known which firmware the drive is left with. `ssdgate drives` shows its revision."
    return f"The drive is left with firmware {left.revision}{f', from {left.image}' if left.image else ''}."


def _print(state: Bisection, folder: Path, permissions: list[str]) -> None:
    console, images = open_console(), state.request.images
    width = max(map(len, ["Image", *images]))
    say(console, f"{'Outcome':11} {'Image':{width}}  {'Revision':8}  Run", "bold")
    for step in sorted(state.runs, key=lambda step: images.index(step.image)):
        revision = step.revision if step.flash == "confirmed" else ""
        line = f"{step.outcome:11} {step.image:{width}}  {revision or '':8}  {Path(step.folder).name}"
        say(console, one_line(line), STYLES.get({"good": "pass", "bad": "fail"}.get(step.outcome, ""), ""))
    for warning in state.warnings:
        say(console, one_line(f"Warning: {warning}"), STYLES["warning"])
    say(console, one_line(f"The runs are in {folder}. {_left_with(state)}"))
    if not state.finished:
        if state.suspects:
            say(console, one_line(f"So far, the first bad image is one of {', '.join(state.suspects)}."))
        say(
            console,
            one_line(f"To go on: {shlex.join(['ssdgate', 'bisect', '--resume', str(folder), *permissions])}"),
        )
    if not state.first_bad:
        say(console, one_line(f"No answer: {state.reason.rstrip('.')}."), STYLES["inconclusive"])
        return
    why = next(step.reason for step in state.runs if (step.image, step.outcome) == (state.first_bad, "bad"))
    say(console, one_line(f"Last good image: {state.last_good}"))
    say(console, one_line(f"First bad image: {state.first_bad}"), "bold")
    say(console, one_line(f"  {why}"))


def execute(arguments: argparse.Namespace) -> int:
    seed = _number("--seed", arguments.ssdgate_seed, 0, 10**15 - 1)
    repeat = _number("--repeat", arguments.repeat, 1, MOST_REPEATS)
    state, folder = (_start if arguments.ssdgate_resume is None else _resume)(arguments, seed, repeat)
    permissions = options.as_words(arguments, options.PERMISSIONS)
    runner = Runner(state, folder, permissions, json=arguments.json)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, signal.default_int_handler)
    try:
        if not state.runs:
            runner.require_fitting_images()
        runner.finish_interrupted()
        Search(state, runner).find()
    except KeyboardInterrupt:
        state.reason = "the search was interrupted"
    except SsdgateError as error:
        if isinstance(error, Refused) and not runner.has_run:
            if not state.runs and arguments.ssdgate_resume is None:  # so that the same --out serves again
                with contextlib.suppress(OSError):
                    (folder / STATE).unlink(missing_ok=True)
                    folder.rmdir()
            raise
        state.reason = str(error)
    state.save(folder)
    if arguments.json:
        print(state.model_dump_json(indent=1))
    else:
        _print(state, folder, permissions)
    return EXIT_CODES[state.verdict]
