"""The images and the policy of a search, which must stay as they were at its start."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from ssdgate.bench.file import slots_for
from ssdgate.bisect.model import Request
from ssdgate.drive.firmware import Image
from ssdgate.errors import Refused
from ssdgate.policy import load
from ssdgate.policy.model import resolved
from ssdgate.run import plans
from ssdgate.run.options import NO_DRIVE

_Options = Mapping[str, Sequence[str]]


def require_one_drive(options: _Options) -> None:
    slots = slots_for(options.get("--drive", ()), next(iter(options.get("--bench", ())), None))
    if len(slots) != 1:
        raise Refused(
            f"a search takes one drive, not {len(slots)}. Name one with --drive." if slots else NO_DRIVE
        )


def image_sums(images: Sequence[str]) -> dict[str, str]:
    if len(images) < 2:
        raise Refused("a search takes at least two images. Give --images with the oldest first.")
    sums: dict[str, str] = {}
    for path in images:
        if path in sums:
            raise Refused(f"{path} is named twice. Name each image once, the oldest first.")
        sums[path] = Image.read(path).sha256
    return sums


def policy_sum(tests: Sequence[str], options: _Options) -> str:
    name = next(iter(options.get("--policy", ())), None)
    policy = load.load(name, options.get("--set", ()), plans.suites_named(tests))
    return hashlib.sha256(json.dumps(resolved(policy), sort_keys=True).encode()).hexdigest()


def require_unchanged(request: Request, images: Iterable[str]) -> None:
    for path in images:
        if Image.read(path).sha256 != request.sha256[path]:
            raise Refused(f"{path} has changed since the search began. Restore it, or start a new search.")
    if policy_sum(request.tests, request.options) != request.policy_sha256:
        raise Refused("the policy has changed since the search began. Restore it, or start a new search.")


def order_warning(images: list[str]) -> str | None:
    """A shell sorts `*.img` letter by letter."""

    def numbers(path: str) -> str:
        return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(32), path)

    def letters(path: str) -> str:  # most locales pass over punctuation
        return re.sub(r"[\W_]", "", path)

    if images in (sorted(images), sorted(images, key=letters)):
        for one, other in pairwise(images):
            if numbers(one) > numbers(other):
                return f"{one} comes before {other}. Check the order: `ls -v` sorts by number."
    return None
