"""`ssdgate run`: pytest, with the plugin doing the talking."""

import argparse
import os

from ssdgate import registry
from ssdgate.errors import Refused
from ssdgate.run import options, plans


def declare(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [SUITE|PLAN|PATH ...] --drive DRIVE [options] [-- PYTEST ARGS]"
    own_plans = plans.plans_of(registry.built_in("suites"))
    choices = f"suites: {', '.join(registry.names('suites'))}; plans: {', '.join(own_plans)}"
    parser.add_argument("targets", nargs="*", metavar="SUITE|PLAN|PATH", help=f"{choices} (default: release)")
    options.declare(parser.add_argument, *options.OPTIONS)


class _Ours:
    __name__ = options.COMMAND_PLUGIN

    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        return "", "", ""


def _pytest_words(arguments: argparse.Namespace) -> list[str]:
    targets = arguments.targets or [plans.DEFAULT_PLAN]
    words = ["-p", "no:cacheprovider", "-qq", "--no-header", "--no-summary"]
    words += ["-o", "console_output_style=classic"]
    if not any(map(plans.is_path, targets)):
        # A suite means the same in every folder.
        words += ["-c", os.devnull, "--rootdir", ".", "--noconftest", "-o", "python_functions=test"]
        if not arguments.passed_on:
            os.environ[options.NO_AUTOLOAD] = "1"
    if os.environ.get(options.NO_AUTOLOAD):
        words += ["-p", "ssdgate"]
        if arguments.ssdgate_bench is not None or len(arguments.ssdgate_drive) > 1:
            words += ["-p", "xdist"]
    return [*words, *targets, *arguments.passed_on]


def _resuming(arguments: argparse.Namespace) -> list[str]:
    """The run's own command line, but for what is given now. The plugin refuses what must not differ."""
    from ssdgate.record.stored import open_run

    run = open_run(arguments.ssdgate_resume)
    if not (earlier := run.record.invocation):
        raise Refused(f"{run.folder} does not say how it was started. Start a new run.")
    arguments.ssdgate_drive = arguments.ssdgate_drive or earlier.drives
    given = options.as_words(arguments, options.OPTIONS)
    kept = set(options.LASTING) - {word.partition("=")[0] for word in given}
    stored = [word for word in earlier.options if word.partition("=")[0] in kept]
    if arguments.targets:
        return [*_pytest_words(arguments), *stored, *given]
    if os.path.isdir(earlier.folder) and not os.path.samefile(earlier.folder, "."):
        given = [_from_anywhere(word) for word in given]
        os.chdir(earlier.folder)
    if not earlier.autoload:
        os.environ[options.NO_AUTOLOAD] = "1"
    return [*options.others(earlier.pytest_words), *arguments.passed_on, *stored, *given]


def _from_anywhere(word: str) -> str:
    flag, _, value = word.partition("=")
    is_path = flag != "--policy" or os.path.isfile(value)
    takes_path = any(kind in options.OPTIONS[flag].get("metavar", "") for kind in ("DIR", "FILE", "IMAGE"))
    return f"{flag}={os.path.abspath(value)}" if takes_path and is_path else word


def execute(arguments: argparse.Namespace) -> int:
    if arguments.ssdgate_resume is not None:
        words = _resuming(arguments)
    elif arguments.ssdgate_drive or arguments.ssdgate_bench is not None:
        words = [*options.as_words(arguments, options.OPTIONS), *_pytest_words(arguments)]
    else:
        raise Refused(options.NO_DRIVE)
    import pytest

    code = pytest.main(words, plugins=[_Ours()])
    return 2 if code == pytest.ExitCode.USAGE_ERROR else int(code)
