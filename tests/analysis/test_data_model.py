"""The model allows what a sound drive may do, and nothing else."""

import random
from itertools import pairwise

import pytest

from ssdgate import DataModel
from ssdgate.analysis.extents import Extents
from ssdgate.errors import Refused

SIZE = 512
ZERO = bytes(SIZE)


def new(**claims):
    return DataModel(SIZE, **{"after_trim": "zeroes", **claims})


def done(model, kind, lba=0, blocks=1, time_s=0, **options):
    pending = model.send(kind, lba, blocks, **options)
    model.acknowledge(pending, time_s)
    return model.data(pending) if blocks < 2**20 else None


def read(model, data, lba=0):
    return model.acknowledge(model.send("read", lba, len(data) // SIZE), 0, data)


def kinds(mismatches):
    return [mismatch.kind for mismatch in mismatches]


def test_an_acknowledged_write_hides_the_one_before():
    model = new()
    old, _ = done(model, "write"), done(model, "write")
    (wrong,) = read(model, old)
    assert (wrong.kind, wrong.found, model.compare(0, wrong.found)) == ("stale", old, [])


@pytest.mark.parametrize("winner", [0, 1])
def test_either_of_two_writes_in_flight_may_win_and_must_then_stay(winner):
    model = new()
    both = [model.send("write", 0, 1) for _ in range(2)]
    for pending in both:
        model.acknowledge(pending)
    assert read(model, model.data(both[winner])) == []
    assert kinds(read(model, model.data(both[1 - winner]))) == ["stale"]


def test_a_read_in_flight_with_a_write_may_find_either_and_narrows_nothing():
    model = new()
    old, early = done(model, "write", fua=True), model.send("read", 0, 1)
    fresh = done(model, "write", fua=True)
    assert read(model, fresh) == []
    assert model.acknowledge(early, 0, old) == []
    assert kinds(read(model, old)) == ["stale"]


def test_a_flush_covers_only_what_was_acknowledged_before_it_was_sent():
    model = new()
    done(model, "write", 0, 2, fua=True)
    done(model, "write", 0)
    late, flush = model.send("write", 1, 1), model.send("flush")
    model.acknowledge(late)
    model.acknowledge(flush)
    model.restart(power_cut=True, keeps_writes=False)
    assert (model.may_hold(0), model.may_hold(1)) == ({2}, {1, 3})


def test_a_flush_that_ends_after_a_reset_covers_nothing_from_before():
    model = new()
    done(model, "write", fua=True), done(model, "write")
    flush = model.send("flush")
    model.restart(power_cut=False, keeps_writes=False)
    model.acknowledge(flush)
    assert model.may_hold(0) == {1, 2}


@pytest.mark.parametrize(("power_cut", "left"), [(True, {2}), (False, {1, 2})])
def test_what_a_cut_has_left_must_outlive_the_next_but_a_reset_may_leave_the_cache(power_cut, left):
    model = new()
    _, fresh = done(model, "write", fua=True), done(model, "write")
    model.restart(power_cut=power_cut, keeps_writes=False)
    assert read(model, fresh) == []
    model.restart(power_cut=True, keeps_writes=False)
    assert model.may_hold(0) == left


def test_a_loss_says_how_old_the_write_was_and_which_promise_it_breaks():
    model = new()
    first = done(model, "write", 0, 3)
    second = done(model, "write", 0, 3, fua=True)
    done(model, "write", 0, 3, time_s=9.75)
    model.restart(10, power_cut=True, keeps_writes=True)
    wrong = read(model, second[:SIZE] + first[SIZE : 2 * SIZE] + b"x" * SIZE)
    assert [each.promise for each in wrong] == ["acknowledged", "flushed", "old-or-new"]
    assert "acknowledged 250 ms before the power cut" in wrong[0].detail


def test_a_loss_that_is_allowed_is_counted():
    model = new()
    old, _ = done(model, "write", 0, 4, fua=True), done(model, "write", 0, 4)
    model.restart(power_cut=True, keeps_writes=False)
    assert (read(model, old), model.rolled_back) == ([], 4)


def test_a_failed_write_may_have_had_an_effect():
    model = new()
    done(model, "write")
    model.fail(model.send("write", 0, 1))
    assert model.may_hold(0) == {1, 2}


@pytest.mark.parametrize(
    ("rule", "may_keep"),
    [("every-block", []), ("whole-units", [3, 4, 5, 6, 7, 16]), ("advisory", list(range(3, 17)))],
)
def test_where_a_trim_binds(rule, may_keep):
    model = new(trim_unit=8, trim_claim=rule)
    done(model, "write", 0, 24), done(model, "trim", 3, 14)
    assert [lba for lba in range(3, 17) if model.may_hold(lba) == {1, ZERO}] == may_keep


@pytest.mark.parametrize(("claim", "second"), [("stable", ["unstable"]), ("unspecified", [])])
def test_a_trimmed_block_may_hold_anything_but_another_blocks_data(claim, second):
    model = new(after_trim=claim)
    data, _ = done(model, "write", 0, 2), done(model, "trim", 0, 2)
    assert read(model, b"a" * SIZE) == []
    assert kinds(read(model, b"b" * SIZE)) == second
    assert kinds(read(model, data[:SIZE], lba=1)) == ["misplaced"]


def test_an_untouched_block_must_not_hold_this_runs_stamp_of_another():
    model = new()
    assert read(model, done(new(), "write"), lba=5) == []
    assert kinds(read(model, done(model, "write"), lba=6)) == ["misplaced"]


def test_memory_follows_neither_the_capacity_nor_the_commands():
    model = new()
    done(model, "trim", 0, 2**37)
    done(model, "flush")
    stamps = [done(model, "write", 9, 1) for _ in range(500)]
    assert max(len(history) for *_, history in model._histories.within()) < 40
    assert (len(model._histories), model.may_hold(9)) == (4, {500})
    model.restart(power_cut=True, keeps_writes=False)
    assert model.may_hold(9) == {ZERO, *range(1, 501)}
    assert read(model, stamps[17], lba=9) == []


@pytest.mark.parametrize("seed", range(30))
def test_no_legal_drive_is_blamed(seed):
    """The drive takes each block of each command at any time, and loses its cache at any restart."""
    dice, model = random.Random(seed), new(trim_unit=4)
    flash, cache, in_flight = [ZERO] * 12, {}, []
    for _ in range(1500):
        choice = dice.random()
        if choice < 0.3 and len(in_flight) < 6:
            kind = dice.choice(("write", "write", "read", "read", "trim", "zeroes", "flush"))
            lba, fua = dice.randrange(12), kind == "write" and dice.random() < 0.2
            blocks = dice.randint(1, 12 - lba)
            left = dice.sample(range(lba, lba + blocks), blocks)
            in_flight.append((model.send(kind, lba, blocks, fua=fua), fua, left, {}))
        elif choice < 0.31:
            for pending, *_ in in_flight:
                model.fail(pending)
            power_cut, in_flight = dice.random() < 0.5, []
            cache = {} if power_cut or dice.random() < 0.5 else cache
            model.restart(power_cut=power_cut, keeps_writes=False)
        elif choice < 0.4 and cache:
            lba = dice.choice(list(cache))
            flash[lba] = cache.pop(lba)
        elif in_flight:
            pending, fua, left, found = entry = dice.choice(in_flight)
            if not left:
                in_flight.remove(entry)
                assert model.acknowledge(pending, 0, b"".join(found[lba] for lba in sorted(found))) == []
                continue
            lba, unit = (lba := left.pop()), lba - lba % 4
            is_whole = pending.lba <= unit and unit + 4 <= pending.lba + pending.blocks
            if pending.kind == "flush":
                flash, cache = [cache.get(at, flash[at]) for at in range(12)], {}
            elif pending.kind == "read":
                found[lba] = cache.get(lba, flash[lba])
            elif pending.kind != "trim" or is_whole or dice.random() < 0.5:
                cache[lba] = model.data(pending)[(lba - pending.lba) * SIZE :][:SIZE]
                if fua:
                    flash[lba] = cache.pop(lba)


@pytest.mark.parametrize("seed", range(5))
def test_extents_agree_with_a_list(seed):
    dice, extents, plain = random.Random(seed), Extents(0), [0] * 40
    for _ in range(300):
        first, middle, end = sorted(dice.sample(range(41), 3))
        one, other = dice.randrange(3), dice.randrange(3)
        extents.put([(first, one), (middle, other)], end)
        plain[first:end] = [one] * (middle - first) + [other] * (end - middle)
        runs = extents.within(0, 40)
        assert [value for start, stop, value in runs for _ in range(start, stop)] == plain
        assert all(a[2] != b[2] for a, b in pairwise(runs))


def test_one_wrong_block_leaves_its_neighbours_right():
    model = new()
    data = done(model, "write", 0, 64)
    assert [each.lba for each in read(model, data[: 2 * SIZE] + ZERO + data[3 * SIZE :])] == [2]


def test_a_slip_is_refused():
    with pytest.raises(Refused, match="data="):
        (model := new()).acknowledge(model.send("read", 0, 1), ZERO)
    with pytest.raises(Refused, match="zeroes"):
        new().send("write_zeroes", 0, 1)
