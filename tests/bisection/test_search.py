"""The choice of images, on a made-up drive that keeps its firmware from run to run."""

import itertools

import pytest

from ssdgate.bisect.inputs import order_warning
from ssdgate.bisect.model import Bisection, Request, Step
from ssdgate.bisect.search import Search
from ssdgate.errors import BenchError


class MadeUpRuns:
    """One letter for each image: good, bad, flaky, inconclusive, rejected, or not activated."""

    def __init__(self, letters, *, revisions=None, runs="OLD", repeat=1, downgrades=True):
        images = [f"{at}.img" for at in range(len(letters))]
        unused = {"working_folder": "", "options": {}, "sha256": {}, "policy_sha256": "", "regression": False}
        self.state = Bisection(request=Request(tests=["it"], images=images, seed=10, repeat=repeat, **unused))
        self.letters, self.revisions = list(letters), revisions or range(len(letters))
        self.revision, self.at, self.downgrades, self.most_runs = runs, -1, downgrades, 1000

    def run(self, image, seed, *, running=None, flash_only=False):
        if len(self.state.runs) == self.most_runs:
            raise KeyboardInterrupt
        at, before = self.state.request.images.index(image), self.revision
        step = Step(image=image, folder="", seed=seed, outcome="skipped", flash="failed")
        if self.letters[at] != "r" and (self.downgrades or at >= self.at):
            if self.letters[at] != "n":
                self.at, self.revision = at, str(self.revisions[at])
            step.flash = "confirmed" if self.revision != before or running == before else "unchanged"
        if step.flash == "confirmed":
            outcomes = {"g": "good", "b": "bad", "f": "bad" if seed == 12 else "good", "i": "skipped"}
            step.outcome = "flashed" if flash_only else outcomes[self.letters[self.at]]
        step.revision = self.revision
        self.state.runs.append(step)
        return step

    def find(self):
        Search(self.state, self).find()
        return self.state


def found(letters, **keywords):
    return MadeUpRuns(letters, **keywords).find()


def answers(state):
    return [step for step in state.runs if step.outcome in ("good", "bad")]


@pytest.mark.parametrize("bad", range(1, 16))
def test_sixteen_images_take_six_runs_at_most(bad):
    state = found("g" * bad + "b" * (16 - bad))
    assert (state.verdict, state.first_bad, state.last_good) == ("pass", f"{bad}.img", f"{bad - 1}.img")
    assert len(state.runs) <= 6
    assert (state.left_with.image, state.left_with.revision) == (
        state.runs[-1].image,
        state.runs[-1].revision,
    )


@pytest.mark.parametrize(
    ("letters", "runs", "words"),
    [
        ("bgb", 1, "first image, 0.img, is bad"),
        ("gbg", 2, "last image, 2.img, is good"),
        ("igb", 1, "first image, 0.img, gave no answer"),
        ("gbr", 2, "last image, 2.img, gave no answer"),
    ],
)
def test_both_ends_are_confirmed(letters, runs, words):
    state = found(letters)
    assert (state.verdict, state.first_bad, len(state.runs)) == ("inconclusive", None, runs)
    assert words in state.reason


@pytest.mark.parametrize("skip", "irn")
def test_a_skipped_image_is_neither_cleared_nor_blamed(skip):
    for bad, skipped in itertools.product(range(1, 7), itertools.product([False, True], repeat=5)):
        letters = "".join(skip if it else "gb"[at >= bad] for at, it in enumerate([False, *skipped, False]))
        state = found(letters)
        suspects = [f"{at}.img" for at in range(letters.rindex("g") + 1, letters.index("b") + 1)]
        assert state.suspects == suspects, letters
        assert state.first_bad == (suspects[0] if len(suspects) == 1 else None), letters
        assert (state.verdict == "pass") == (len(suspects) == 1)


def test_a_flaky_failure_needs_repeats_with_other_seeds():
    assert found("gggfff", repeat=2).first_bad is None
    state = found("gggfff", repeat=4)
    assert state.first_bad == "3.img"
    assert [step.seed for step in state.runs if step.image == "2.img"] == [10, 11, 12, 13]
    assert [step.outcome for step in state.runs if step.image == "3.img"] == ["good", "good", "bad"]


@pytest.mark.parametrize("runs", "ABCD")
@pytest.mark.parametrize("bad", range(1, 16))
def test_builds_may_share_a_revision_with_each_other_and_with_the_drive(bad, runs):
    state = found("g" * bad + "b" * (16 - bad), revisions="AAAAAABBBBBBCCCC", runs=runs)
    assert state.first_bad == f"{bad}.img" and len(answers(state)) <= 6


@pytest.mark.parametrize("runs", ["OLD", "A"])
def test_one_revision_for_all_gives_no_answer(runs):
    state = found("ggbb", revisions="AAAA", runs=runs)
    assert state.first_bad is None and "--expect-firmware" in state.reason and len(state.runs) == 2
    assert (state.left_with.revision, state.left_with.image) == ("A", None)


def test_a_drive_that_refuses_downgrades_stops_the_search_until_it_is_restored():
    runs = MadeUpRuns("g" * 5 + "b" * 11, downgrades=False)
    with pytest.raises(BenchError, match=r"no longer takes 0\.img"):
        runs.find()
    assert (len(runs.state.runs), runs.state.first_bad, runs.state.left_with.revision) == (5, None, "15")
    runs.downgrades = True
    assert runs.find().first_bad == "5.img"


@pytest.mark.parametrize("stop", range(1, 8))
def test_a_resumed_search_repeats_no_test(stop):
    letters = "g" * 11 + "b" * 5
    runs = MadeUpRuns(letters, repeat=2)
    runs.most_runs = stop
    with pytest.raises(KeyboardInterrupt):
        runs.find()
    assert (runs.state.finished, runs.state.verdict) == (False, "inconclusive")
    runs.most_runs = 1000
    assert answers(runs.find()) == answers(found(letters, repeat=2))


def test_the_order_of_a_shell_gets_a_warning():
    assert "b10.img comes before b2.img" in order_warning(["b1.img", "b10.img", "b2.img"])
    assert order_warning(["b10.img", "b1.img", "b2.img"])
    assert not order_warning(["b1.img", "b2.img", "b10.img"]) and not order_warning(["z.img", "a.img"])
