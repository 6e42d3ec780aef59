"""Whether two runs measured the same thing, and what else differs between them."""

from collections.abc import Iterator, Sequence
from itertools import product

from ssdgate.errors import Refused
from ssdgate.fio.job_files.recorded import load_options
from ssdgate.policy.load import keys_of_suites
from ssdgate.record.loads import loads_made
from ssdgate.record.model import RunRecord, TestResult, WorkloadResult
from ssdgate.record.stored import StoredRun
from ssdgate.text import and_more
from ssdgate.workload.kinds import Region

_DRIVE_FIELDS = ("model", "capacity_bytes", "interface", "block_size")
# Not the seed, nor the offset, which a test may draw from it.
_LOAD_FIELDS = (
    "random",
    "read_share",
    "block_size",
    "queue_depth",
    "jobs",
    "span",
    "duration_s",
    "total_bytes",
    "rate_iops",
    "verify",
    "flush_every",
    "iolog",
)
# Release 0.1 did not record these settings.
_NOT_ALWAYS_RECORDED = ("link_power_management_policy", "aspm", "max_link", "max_retries")
_SHOWN = 3


def _differs(what: str, before: object, after: object) -> str:
    return f"{what} is {before!r} in the baseline and {after!r} in the candidate"


def drive_differences(baseline: RunRecord, candidate: RunRecord) -> Iterator[str]:
    for old, new in product(baseline.drives, candidate.drives):
        if old.simulated != new.simulated:
            kinds = ("simulated", "real") if old.simulated else ("real", "simulated")
            yield "the baseline's drive is {} and the candidate's is {}".format(*kinds)
        for field in _DRIVE_FIELDS:
            before, after = getattr(old, field), getattr(new, field)
            # A drive that could not say who it is has failed, which is no reason to refuse.
            if None not in (before, after) and before != after:
                yield _differs(field, before, after)


def _is_limit(key: str) -> bool:
    return key.startswith(("min_", "max_"))


def _named(value: object) -> dict[str, dict[str, object]] | None:
    """For a list of tables that each have a name, such as the claims of a data sheet."""
    if isinstance(value, list) and all(isinstance(each, dict) and "name" in each for each in value):
        return {str(each["name"]): each for each in value}
    return None


def _setting(key: str, before: object, after: object) -> Iterator[str]:
    olds, news = _named(before), _named(after)
    if olds is None or news is None:
        yield from [_differs(key, before, after)] if before != after else []
        return
    # Each table is a test of its own, which may come and go.
    for name in (name for name in olds if name in news):
        for field, was in olds[name].items():
            if not _is_limit(field) and was != (now := news[name].get(field, was)):
                yield _differs(f"{field} of {key} {name!r}", was, now)


def _is_recorded(record: RunRecord, key: str) -> bool:
    table, _, name = key.partition(".")
    return isinstance(keys := record.policy.get(table), dict) and name in keys


def _policies(baseline: RunRecord, candidate: RunRecord) -> Iterator[str]:
    if baseline.policy == candidate.policy:
        return
    planned = {test.id for test in candidate.tests}
    for keys in keys_of_suites(test.id for test in baseline.tests if test.id in planned).values():
        for key, entry in keys.items():
            # A run of an earlier release lacks the keys that came later.
            if entry.use.shapes_workload and _is_recorded(baseline, key) and _is_recorded(candidate, key):
                yield from _setting(key, baseline.setting(key), candidate.setting(key))


def _job_file(workload: WorkloadResult, whole: Region) -> list[dict[str, str]]:
    return load_options(str(workload.load.get("fio_job") or ""), whole)


def _loads(old: TestResult, new: TestResult, whole: Region) -> Iterator[str]:
    """Preconditioning is left out: it depends on the tests that ran before."""
    olds, news = ([each for each in test.workloads if each.judged] for test in (old, new))
    if old.outcome == new.outcome == "pass" and len(olds) != len(news):
        yield _differs(f"the number of workloads in {new.id}", len(olds), len(news))
    for before, after in zip(olds, news, strict=False):
        if _job_file(before, whole) != _job_file(after, whole):
            yield f"the job file of {new.id} has changed"
        for field in _LOAD_FIELDS:
            was, now = before.load.get(field), after.load.get(field)
            if (was or None) != (now or None):  # release 0.1 lacks the last fields
                yield _differs(f"the workload's {field} in {new.id}", was, now)


def differences(baseline: RunRecord, candidate: RunRecord) -> list[str]:
    pairs = [(old, new) for old, new in product(baseline.tests, candidate.tests) if old.id == new.id]
    # The loads follow from the drive and the policy, and would only repeat their differences.
    found = [*drive_differences(baseline, candidate), *_policies(baseline, candidate)]
    size, block = max(
        ((it.capacity_bytes or 0, it.block_size or 512) for it in baseline.drives), default=(0, 512)
    )
    whole = Region(0, size // block, block)
    return list(dict.fromkeys(found or [text for pair in pairs for text in _loads(*pair, whole)]))


def require_comparable(baselines: Sequence[StoredRun], candidate: RunRecord) -> None:
    """Raises Refused with the difference. It also takes the record of a run that has yet to start."""
    for baseline in baselines:
        if found := differences(baseline.record, candidate):
            more = f"; and {len(found) - _SHOWN} more" if len(found) > _SHOWN else ""
            raise Refused(
                f"cannot compare with {baseline.folder}: {'; '.join(found[:_SHOWN])}{more}. "
                "Use a baseline of the same drive model and workload."
            )


def bench_facts(record: RunRecord) -> dict[str, list[object]]:
    """Each fact with its values: the drives of a lot may sit on unlike ports and hosts."""
    values: dict[str, list[object]] = {}
    for drive in record.drives:
        bench = drive.bench or record.bench
        facts = {name: bench.get(name) for name in ("kernel", "link")}
        # A simulated drive's settings are its firmware and its sample, which are meant to differ.
        for group in ("tools",) if drive.simulated else ("tools", "settings"):
            if isinstance(named := bench.get(group), dict):
                facts |= named
        for name, value in facts.items():
            if value not in values.setdefault(name, []):
                values[name].append(value)
    return {name: sorted(own, key=str) for name, own in values.items()}


def _other_bench(baseline: RunRecord, candidate: RunRecord) -> Iterator[str]:
    was, now = bench_facts(baseline), bench_facts(candidate)
    for name in was | now:
        both = [facts.get(name, [None]) for facts in (was, now)]
        if both[0] != both[1] and not (name in _NOT_ALWAYS_RECORDED and [None] in both):
            yield _differs(name, *(own[0] if len(own) == 1 else own for own in both))


def _erases(record: RunRecord) -> Iterator[tuple[str, str]]:
    """Each test that ran a load, with the erase before it. One preconditioning serves several tests."""
    last: dict[str, str | None] = {}
    for test in record.tests:
        last[test.drive] = method = test.erase_method or last.get(test.drive)
        if method and (test.erase_method or any(each.judged for each in test.workloads)):
            yield test.id, method


def _other_erases(baseline: RunRecord, candidate: RunRecord) -> Iterator[str]:
    tests: dict[tuple[str, str], list[str]] = {}
    olds, news = (dict.fromkeys(_erases(record)) for record in (baseline, candidate))
    for (old_id, before), (new_id, after) in product(olds, news):
        if old_id == new_id and before != after:
            tests.setdefault((before, after), []).append(new_id)
    for (before, after), prepared in tests.items():
        yield _differs(f"the erase that prepared {and_more(prepared)}", before, after)


def _other_loads(baseline: RunRecord, candidate: RunRecord) -> Iterator[str]:
    was, now = (loads_made(record) for record in (baseline, candidate))
    if "host" in baseline.policy or not any(drive.simulated for drive in candidate.drives):
        yield from (
            _differs(f"host.{key}", was[key], now[key]) for key in was if now and was[key] != now[key]
        )


def bench_warnings(baselines: Sequence[StoredRun], candidate: StoredRun) -> Iterator[str]:
    for baseline in baselines:
        yield from _other_bench(baseline.record, candidate.record)
        yield from _other_loads(baseline.record, candidate.record)
        yield from _other_erases(baseline.record, candidate.record)
        if not baseline.record.finished:
            yield f"the baseline {baseline.folder} did not finish"
        if baseline.folder.resolve() == candidate.folder.resolve():
            yield f"{baseline.folder} is both a baseline and the candidate"
