"""Running a drive's self-test, and making sure that the result is that test's."""

from ssdgate.access.channel import Channel
from ssdgate.access.waiting import follow
from ssdgate.interfaces.base import Interface
from ssdgate.protocol.log_entries import SelfTest


def run(channel: Channel, interface: Interface, *, extended: bool) -> SelfTest:
    deadlines, now = channel.deadlines, channel.backend.now
    short_s = max(deadlines.self_test, 2 * interface.short_self_test_s)
    deadline_s = deadlines.overwrite if extended else short_s

    def progress() -> float | None:
        state = interface.self_test()
        return state.progress if state.running else None

    # One from before the run would refuse ours, or be taken for it.
    follow(channel, "earlier self-test", progress, deadlines.overwrite, deadlines.overwrite)
    earlier = interface.self_test_results()
    channel.send(interface.start_self_test(extended))
    give_up, pause_s = now() + deadlines.self_test, 0.1
    while progress() is None and interface.self_test_results() == earlier:
        if now() >= give_up:
            words = "accepted, but never seen to run, and not logged"
            return SelfTest(False, 0, None if earlier is None else False, words)
        channel.backend.sleep(pause_s)
        pause_s = min(2 * pause_s, 5)
    follow(channel, "self-test", progress, deadline_s, deadline_s)
    return interface.self_test()
