"""`ssdgate calibrate`: a policy from known-good runs."""

import argparse

from ssdgate.comparison.calibrate import calibrate
from ssdgate.errors import Refused
from ssdgate.record.stored import open_run
from ssdgate.text import one_line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="DIR", help="the folders of known-good runs")
    parser.add_argument("--out", metavar="FILE", help="a new file for the policy (default: standard output)")


def execute(arguments: argparse.Namespace) -> int:
    policy = calibrate([open_run(folder) for folder in arguments.runs])
    if arguments.out is None:
        print(policy, end="")
        return 0
    try:
        with open(arguments.out, "x", encoding="utf-8") as file:
            file.write(policy)
    except OSError as error:
        raise Refused(f"cannot create {arguments.out}: {error.strerror}. Choose another --out.") from None
    print(f"Wrote {one_line(arguments.out)}. Read its comments before you rely on it.")
    return 0
