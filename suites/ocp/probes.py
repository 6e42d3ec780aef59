"""What the `ocp` suite asks of an NVMe drive, and what such commands cost a workload beside them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ssdgate import CommandSpan, Drive, Reading, Trace, nvme, show


def lists_uuid(drive: Drive) -> bool:
    if not drive.nvme.controller().has_uuid_list:
        return False
    return nvme.lists_ocp_uuid(drive.nvme.send(nvme.identify(nvme.Identify.UUID_LIST)).data)


def read_smart_logs(drive: Drive) -> None:
    drive.nvme.get_log(nvme.Log.SMART, 512)
    if drive.supports("ocp"):
        drive.logs.ocp()


def zero_and_deallocate_all(drive: Drive, deadline_s: float) -> Reading:
    """In the fewest commands that the drive takes. Returns the seconds that it spent on them."""
    nsid, most = drive.nvme.nsid, drive.limits.deallocating_zeroes_blocks
    if drive.nvme.controller().can_zero_namespace:
        reply = drive.nvme.send(nvme.zero_namespace(nsid), timeout=deadline_s)
        if reply.result & 1:
            return Reading(reply.duration_s, "s")
    count = -(-drive.identity.blocks // most)
    commands = (
        nvme.write_zeroes(nsid, it.lba, it.blocks, deallocate=True) for it in drive.region().split(most)
    )
    total_s, longest_s = drive.nvme.send_all(f"write zeroes to the namespace in {count} commands", commands)
    doubt = f"The {count} commands were sent one at a time, and the specification allows many at once."
    return Reading(total_s, "s", failure_doubt=doubt, floor=longest_s)


def slowest(commands: Sequence[CommandSpan]) -> Reading | None:
    worst = max(commands, key=lambda each: each.end_s - each.start_s, default=None)
    return Reading(worst.end_s - worst.start_s, "s", f"The command was {worst.name!r}.") if worst else None


def update_lag(
    drive: Drive, counter: Callable[[], object], move: Callable[[], object], patience_s: float
) -> float:
    """How long a counter stands still. The second round starts at an update, and so spans a whole period."""

    def one_round() -> float:
        before = counter()
        move()
        return drive.wait_until(lambda: counter() != before, patience_s)

    first_s = one_round()
    return first_s if first_s > patience_s else max(first_s, one_round())


def slowdown(alone: Sequence[Trace], disturbed: Trace, limit: float | None) -> Reading | None:
    """By what share the mean latency rose. Several runs alone show how far it moves by itself."""
    usual = [trace.mean_latency_s for trace in alone if trace.mean_latency_s]
    if len(usual) < len(alone) or not disturbed.mean_latency_s:
        return None
    baseline = sum(usual) / len(usual)
    rise, noise = disturbed.mean_latency_s / baseline - 1, (max(usual) - min(usual)) / baseline
    detail = f"The mean latency went from {show(baseline, 's')} to {show(disturbed.mean_latency_s, 's')}."
    doubt = ""
    if limit is not None and abs(rise - limit) < noise:
        doubt = f"{detail} Left alone it varies by {show(noise, 'fraction')}. Run longer, on an idle host."
    held_up = any(stall.cause != "drive" for stall in disturbed.stalls)
    excuse = "The host held the workload up. Run again on an idle host." if held_up else ""
    return Reading(max(0.0, rise), "fraction", detail, doubt=doubt, failure_doubt=excuse)


def added_delay(alone: Trace, disturbed: Trace) -> Reading | None:
    """By how much the slowest I/O was slower."""
    usual, worst = alone.max_latency, disturbed.max_latency
    if usual is None or worst is None:
        return None
    return Reading(
        max(0.0, worst - usual),
        "s",
        f"The slowest I/O took {show(worst, 's')}, against {show(usual, 's')} when left alone.",
        ceiling=worst.ceiling - usual,
        ceiling_doubt=worst.ceiling_doubt,
    )


def stall_during(trace: Trace, commands: Sequence[CommandSpan]) -> Reading | None:
    """The longest stall that began while one of the commands ran. An earlier one only made them wait."""
    slack_s = 5 * trace.resolution_s
    begun = [
        stall
        for stall in trace.stalls
        if any(sent.start_s - slack_s <= stall.start_s <= sent.end_s + slack_s for sent in commands)
    ]
    return replace(trace, stalls=begun).max_stall
