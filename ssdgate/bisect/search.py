"""Which image to try next, and what the runs so far prove."""

from typing import Protocol

from ssdgate.bisect.model import UNFINISHED, Bisection, Firmware, Step
from ssdgate.errors import BenchError

SEEDS = 10**15
_FAILED_FLASHES = 2
"""After so many in a row, the drive is in doubt, and not the images."""


class Runs(Protocol):
    def run(self, image: str, seed: int, *, running: str | None = None, flash_only: bool = False) -> Step:
        """Adds the step to the search's runs."""


class Search:
    """Good and bad images of an earlier start stand. Those that it skipped are tried again."""

    def __init__(self, state: Bisection, runner: Runs) -> None:
        self._state, self._runner, self._images = state, runner, state.request.images
        self._earlier = len(state.runs)
        state.verdict, state.reason, state.finished, state.first_bad = "inconclusive", UNFINISHED, False, None

    @property
    def _own_runs(self) -> list[Step]:
        """Between two starts, someone may have flashed the drive."""
        return self._state.runs[self._earlier :]

    @property
    def _keeps_firmware(self) -> bool:
        """A simulated drive begins each run new."""
        return not (self._state.subject and self._state.subject.simulated)

    def _count(self, image: str, outcome: str) -> int:
        return sum((step.image, step.outcome) == (image, outcome) for step in self._state.runs)

    def _answer(self, image: str) -> str | None:
        if self._count(image, "bad"):
            return "bad"
        return "good" if self._count(image, "good") >= self._state.request.repeat else None

    def _run(self, image: str) -> Step:
        """Each image gets the same seeds, so that only the firmware differs."""
        seed = (self._state.request.seed + self._count(image, "good")) % SEEDS
        last = self._own_runs[-1:]
        running = [step.revision for step in last if (step.image, step.flash) == (image, "confirmed")]
        return self._runner.run(image, seed, running=running[0] if running else None)

    def _flash(self, image: str) -> Step:
        return self._runner.run(image, self._state.request.seed, flash_only=True)

    def _leave_revision(self, step: Step) -> bool:
        """Only a change of the revision shows that an image runs, so the drive must first report another."""
        known = {each.image: each.revision for each in self._state.runs if each.flash == "confirmed"}
        others = [image for image, revision in known.items() if revision != step.revision]
        others.sort(key=lambda image: self._answer(image) != "good")
        others += [image for image in self._images[-1:] if image not in known and image != step.image]
        return bool(others) and self._flash(others[0]).revision not in (None, step.revision)

    def _require_taking_images(self) -> None:
        """Or every image that is left would be sent in vain, and the drive's fault would look like theirs."""
        latest = [step.flash for step in self._own_runs[-_FAILED_FLASHES:]]
        good, _ = self._bounds()
        if (
            latest == ["failed"] * _FAILED_FLASHES
            and (step := self._flash(self._images[good])).flash == "failed"
        ):
            raise BenchError(
                f"the drive no longer takes {step.image}, which it took before. It may refuse downgrades, "
                f"or have hung. Restore the drive, and resume. The last run says: {step.reason}"
            )

    def _test(self, image: str) -> str:
        while not (answer := self._answer(image)):
            step = self._run(image)
            if step.flash == "unchanged" and self._keeps_firmware and self._leave_revision(step):
                step = self._run(image)
            if step.outcome == "skipped":
                return "skipped"
        return answer

    def _bounds(self) -> tuple[int, int]:
        """The places of the last good image and of the first bad one that are known."""
        answers = list(map(self._answer, self._images))
        bad = answers.index("bad")
        return max(at for at in range(bad) if answers[at] == "good"), bad

    def _wrong_end(self) -> str | None:
        for image, end, wanted in ((self._images[0], "first", "good"), (self._images[-1], "last", "bad")):
            if (found := self._test(image)) == wanted:
                continue
            step = next(each for each in reversed(self._state.runs) if each.image == image)
            remedy = {
                "bad": "Begin with an older image",
                "good": "Check the test; for a failure that comes and goes, give --repeat",
                "skipped": f"See {step.folder}",
            }[found]
            if step.flash == "unchanged":
                remedy += (
                    ". If all images report that revision, say so with --expect-firmware. "
                    "If the drive activates only at power-on, give it a switch with --bench"
                )
            state = "gave no answer" if found == "skipped" else f"is {found}"
            return f"the {end} image, {image}, {state} ({step.reason.rstrip('.')}). {remedy}"
        return None

    def _narrow(self) -> str:
        state, skipped = self._state, set()
        while True:
            good, bad = self._bounds()
            state.last_good, state.suspects = self._images[good], self._images[good + 1 : bad + 1]
            if not (left := [image for image in state.suspects[:-1] if image not in skipped]):
                break
            if self._keeps_firmware:
                self._require_taking_images()
            if self._test(image := left[len(left) // 2]) == "skipped":
                skipped.add(image)
        if len(state.suspects) > 1:
            suspects, unanswered = ", ".join(state.suspects), ", ".join(state.suspects[:-1])
            return f"the first bad image is one of {suspects}, because {unanswered} gave no answer"
        state.verdict, state.first_bad = "pass", self._images[bad]
        return f"the first bad image is {state.first_bad}, and the last good one is {state.last_good}"

    def find(self) -> None:
        state = self._state
        try:
            state.reason, state.finished = self._wrong_end() or self._narrow(), True
        finally:
            if state.runs and self._keeps_firmware:
                last = state.runs[-1]
                image = last.image if last.flash == "confirmed" else None
                state.left_with = Firmware(revision=last.revision, image=image)
