"""`ssdgate compare`: says where a stored run is worse than its baseline. It writes nothing."""

import argparse
import json

from pydantic import ValidationError

from ssdgate.comparison.compare import compare
from ssdgate.errors import Refused
from ssdgate.policy.load import keys_set_by_user, load
from ssdgate.policy.tables import Tolerances
from ssdgate.record.model import FORMAT, RunComparison
from ssdgate.record.stored import StoredRun, open_run
from ssdgate.record.verdict import EXIT_CODES, decide
from ssdgate.report.changes import print_comparison
from ssdgate.report.console import STYLES, open_console, say
from ssdgate.report.wording import describe_drive
from ssdgate.text import one_line


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("candidate", nargs="?", metavar="DIR", help="the run to judge")
    parser.add_argument(
        "--baseline",
        action="extend",
        nargs="+",
        required=True,
        metavar="DIR",
        help="an earlier run; several give the spread between runs",
    )
    declare_tolerances(parser, "the candidate's")
    parser.add_argument("--json", action="store_true", help="print JSON")


def declare_tolerances(parser: argparse.ArgumentParser, whose: str) -> None:
    parser.add_argument("--policy", metavar="NAME|FILE", help=f"its tolerances replace {whose} own")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a tolerance: compare.rate=10%%",
    )


def tolerances_of(candidate: StoredRun, policy: str | None, settings: list[str]) -> Tolerances:
    given = load(policy, settings).compare
    keys = keys_set_by_user(None, settings)
    if idle := sorted(key for key in keys if not key.startswith("compare.")):
        raise Refused(f"--set {idle[0]} has no effect on a comparison. Set only keys under compare.")
    if policy:
        return given
    try:
        values = given.model_dump() | candidate.record.policy.get("compare", {})
        values |= given.model_dump(include={key.removeprefix("compare.") for key in keys})
        return Tolerances.model_validate(values | {"least_time": f"{values['least_time']:.9f} s"})
    except (ValidationError, TypeError, ValueError):
        raise Refused(f"the tolerances recorded in {candidate.folder} are damaged. Give --policy.") from None


def _print(baselines: list[StoredRun], candidate: StoredRun, comparison: RunComparison) -> None:
    console = open_console()
    for role, run in [*(("baseline", run) for run in baselines), ("candidate", candidate)]:
        for drive in run.record.drives:
            say(console, one_line(f"{role} {run.folder}: {describe_drive(drive)}"), "bold")
    print_comparison(console, comparison)
    say(console, one_line(f"verdict: {comparison.verdict}: {comparison.reason}"), STYLES[comparison.verdict])


def execute(arguments: argparse.Namespace) -> int:
    folders = [*arguments.baseline, *filter(None, [arguments.candidate])]
    if len(folders) < 2:
        raise Refused("name the candidate too: ssdgate compare --baseline DIR DIR.")
    *baselines, candidate = map(open_run, folders)
    record = candidate.record
    comparison = compare(baselines, candidate, tolerances_of(candidate, arguments.policy, arguments.set))
    if not record.finished and comparison.verdict != "fail":
        comparison.verdict, comparison.reason = "inconclusive", "the candidate's run did not finish"
    # Not the recorded verdict, which may hold an earlier comparison.
    own, why = decide(record.tests, finished=record.finished)
    if own != "pass":
        state = "fails its own limits" if own == "fail" else "is inconclusive by itself"
        comparison.warnings.append(f"the candidate {state} ({why}); this verdict is about the change alone")
    if arguments.json:
        facts = {
            "candidate": str(candidate.folder),
            "candidate_verdict": own,
            "simulated": any(drive.simulated for drive in record.drives),
        }
        print(json.dumps({"format": FORMAT, **comparison.model_dump(), **facts}, indent=1))
    else:
        _print(baselines, candidate, comparison)
    return EXIT_CODES[comparison.verdict]
