"""`ssdgate run`: pytest, with the plugin doing the talking."""

import argparse
import os

from ssdgate import options, plans
from ssdgate.errors import Refused


def declare(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [SUITE|PLAN|PATH ...] --drive DRIVE [options] [-- PYTEST ARGS]"
    choices = f"suites: {', '.join(plans.SUITES)}; plans: {', '.join(plans.PLANS)}"
    parser.add_argument("targets", nargs="*", metavar="SUITE|PLAN|PATH", help=f"{choices} (default: release)")
    options.declare(parser.add_argument, *options.OPTIONS)


class _Quiet:
    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        return "", "", ""


def execute(arguments: argparse.Namespace) -> int:
    if not arguments.ssdgate_drive:
        raise Refused(options.NO_DRIVE)
    import pytest

    targets = arguments.targets or [plans.DEFAULT_PLAN]
    words = [
        "-p",
        "no:cacheprovider",
        "-qq",
        "--no-header",
        "--no-summary",
        "-o",
        "console_output_style=classic",
    ]
    if all(map(plans.is_built_in, targets)):
        # The built-in suites mean the same in every folder.
        words += ["-c", os.devnull, "--rootdir", os.getcwd(), "--noconftest"]
        if not arguments.passed_on:
            os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    if os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        words += ["-p", "ssdgate"]
    code = pytest.main(
        [*words, *options.as_words(arguments, options.OPTIONS), *targets, *arguments.passed_on],
        plugins=[_Quiet()],
    )
    return 2 if code == pytest.ExitCode.USAGE_ERROR else int(code)
