"""Cutting a drive's power, and telling a fault of the switch from one of the drive."""

import contextlib
import threading
import time
from collections.abc import Callable

from ssdgate.access.channel import Channel
from ssdgate.analysis.reading import Reading
from ssdgate.bench.switches import Switch
from ssdgate.drive.drive import Drive
from ssdgate.errors import BenchError, DriveFailure, Refused, SsdgateError
from ssdgate.health.kernel import shows_surprise
from ssdgate.policy.model import Policy
from ssdgate.protocol.commands import Effect, Reply
from ssdgate.units import show

_POLL_S = 0.1
# A switch that cuts nothing must not fill the evidence folder with commands.
_FULL_SPEED_S, _PACE_S = 1.0, 0.01
# A command switch reports its own deadline, in better words.
_GRACE_S = 2.0


class _Throw:
    """One movement of the switch. In a thread, so that writes go on meanwhile and Ctrl-C cannot stop it."""

    def __init__(self, switch: Switch, way: str, deadline_s: float, *, at_once: bool) -> None:
        self._switch, self._way, self._deadline_s = switch, way, deadline_s
        self._give_up = time.monotonic() + deadline_s + _GRACE_S
        self._ended = threading.Event()
        self._fault = ""
        if at_once:
            self._act()
        else:
            threading.Thread(target=self._act, daemon=True).start()

    def _act(self) -> None:
        try:
            getattr(self._switch, self._way)()
        except BenchError as error:
            self._fault = str(error)
        except BaseException as error:
            self._fault = f"{type(error).__name__}: {error}".rstrip(".")
        finally:
            self._ended.set()

    @property
    def moving(self) -> bool:
        return not self._ended.is_set() and time.monotonic() < self._give_up

    def wait(self) -> str:
        """What went wrong, if anything did."""
        ended = self._ended.wait(max(0, self._give_up - time.monotonic()))
        fault = self._fault if ended else f"it did not return within {show(self._deadline_s, 's')}"
        return fault and f"the power switch failed to switch {self._way}: {fault}"


class Power:
    """The drive's power, through the bench's switch."""

    def __init__(self, drive: Drive, channel: Channel, switch: Switch, policy: Policy) -> None:
        self._drive, self._switch, self._rules = drive, switch, policy.powerloss
        self._channel, self._backend, self._lag_s = channel, channel.backend, policy.health.counter_lag
        self._cuts = self._surprises = 0
        """How many cuts there were, and how many of them the kernel did not see coming."""

    def cycle(self, during: Callable[[], object] | None = None) -> float:
        """Cuts the power without warning and restores it. Returns the seconds from then to the first read.

        `during` sends commands. It is called over and over while the power goes, until one fails.
        """
        channel = self._channel
        if channel.workload_runs:
            raise Refused("the power cannot be cut beside a workload. Send commands with cycle(during=...).")
        channel.guard.require(Effect.DESTRUCTIVE, all_namespaces=True)
        # A drive that is gone already would make any switch look good.
        channel.confirm_serial()
        channel.note_restart()
        channel.changes += 1
        channel.fill_state.forget()
        channel.evidence.power_cuts += 1
        channel.show_progress("power cut", None, None)
        first = len(self._backend.kernel_messages())
        try:
            with channel.provoking_kernel():
                return self._cycle(during)
        except BenchError as error:
            channel.evidence.errors.append(error)
            raise
        finally:
            channel.last_cut_s = self._backend.now()
            self._cuts += 1
            self._surprises += shows_surprise(line for _, line in self._backend.kernel_messages()[first:])

    def uncounted_cuts(self, counted_before: int | None) -> Reading:
        """How many of this test's cuts are missing from `unsafe_shutdowns`, which was `counted_before`.

        A switch that removes the drive first makes the kernel shut it down. So the result has a doubt if
        neither the counter nor the kernel log shows that every cut was sudden.
        """
        drive, cuts = self._drive, self._cuts

        def missed(counted: int | None) -> int:
            if counted is None or counted_before is None:
                return cuts
            return max(0, cuts - counted + counted_before)

        if counted_before is not None:
            drive.wait_until(lambda: not missed(drive.health().unsafe_shutdowns), self._lag_s)
        counted = drive.health().unsafe_shutdowns
        uncounted, doubt = missed(counted), ""
        detail = f"The counter went from {counted_before} to {counted}; power cuts: {cuts}."
        if uncounted and self._surprises < cuts:
            doubt = (
                f"Nothing shows that the drive felt {uncounted} of {cuts} power cuts: "
                "it counted no unsafe shutdown, and the kernel logged no sudden loss. "
                "Check that the switch cuts the power without removing the drive first."
            )
        return Reading(uncounted, detail=detail, doubt=doubt)

    def _cycle(self, during: Callable[[], object] | None) -> float:
        try:
            fault, on_fault, began_s = self._off_and_on(during)
        except BaseException:
            self._close("the test ended during a power cut, so the drive was not taken up again")
            raise
        on_s = self._backend.now()
        if on_fault:
            raise self._close(". Then ".join(filter(None, (fault, on_fault))))
        if fault:
            try:
                if not self._answers():
                    self._take_up()
            except SsdgateError as error:
                raise self._close(f"{fault}. Then {error}") from None
            raise BenchError(f"{fault}. Check the switch and its wiring.")
        try:
            self._take_up()
        except KeyboardInterrupt:
            self._close("the run was interrupted before the drive was back from a power cut")
            raise
        self._drive.read(0)
        ready_s = self._backend.now()
        self._drive.identify()
        # The power came on at some time while the switch was acting.
        doubt = f"The switch took {show(on_s - began_s, 's')} to act, so the drive may have been too slow."
        asleep = self._drive.supports("sata") and self._channel.condition("link-power-management")
        late = f"The host may have seen the drive late: {asleep}" if asleep else ""
        most_s = ready_s - began_s
        return Reading(ready_s - on_s, unit="s", failure_doubt=late, ceiling=most_s, ceiling_doubt=doubt)

    def _off_and_on(self, during: Callable[[], object] | None) -> tuple[str, str, float]:
        """What went wrong on the way off and on the way on, and when the latter began."""
        off, off_s = None, self._backend.now()
        try:
            off = self._throw("off")
            thrown_s = self._keep_busy(during, off) if during else None
            fault = off.wait() or self._see_it_leave(thrown_s)
            self._log("power off", fault, off_s)
        finally:
            try:
                if off:
                    off.wait()  # or it could overtake the way on
            finally:
                began_s = self._backend.now()
                on = self._throw("on")
                try:
                    on.wait()
                finally:
                    if on_fault := on.wait():
                        self._drive.note("The drive may still be off.")
        self._log("power on", on_fault, began_s)
        return fault, on_fault, began_s

    def _throw(self, way: str) -> _Throw:
        simulated = self._switch is self._backend.own_switch
        return _Throw(self._switch, way, self._rules.switch_deadline, at_once=simulated)

    def _keep_busy(self, during: Callable[[], object], off: _Throw) -> float | None:
        """Also after the switch has acted: a supply takes its time. Returns when, unless a call failed."""
        now = self._backend.now
        with contextlib.suppress(DriveFailure, BenchError):
            while off.moving:
                during()
            thrown_s = now()
            while not off.wait() and (since_s := now() - thrown_s) < self._rules.leave_deadline:
                if since_s > _FULL_SPEED_S:
                    self._drive.note("The power outlasted the switch by over 1 s, so commands were paced.")
                    self._backend.sleep(max(_PACE_S, since_s / 100))
                called_s = now()
                during()
                if now() == called_s:  # a virtual clock stands still unless something is sent
                    self._backend.sleep(_PACE_S)
            return thrown_s
        return None

    def _see_it_leave(self, since_s: float | None) -> str:
        """The kernel may notice only when a command goes unanswered, so some are sent."""
        backend, deadline_s = self._backend, self._rules.leave_deadline
        give_up = (backend.now() if since_s is None else since_s) + deadline_s
        while backend.is_listed():
            backend.sleep(_POLL_S)
            answers = self._answers()
            if backend.now() >= give_up and backend.is_listed():
                after = f"{show(deadline_s, 's')} after it was switched off"
                if answers:
                    return f"the power switch cut nothing: {backend.address.serial} still answers {after}"
                return (
                    f"the drive is silent, but the kernel still lists it {after}, so the cut is unconfirmed"
                )
        backend.sleep(self._rules.off_time)
        return "the drive came back while its power was switched off" if backend.is_listed() else ""

    def _answers(self) -> bool:
        self._channel.lost = None
        try:
            self._channel.confirm_serial()
        except (DriveFailure, BenchError):
            return False
        return True

    def _take_up(self) -> None:
        self._channel.show_progress("waiting for the drive", None, None)
        self._channel.reattach(max(self._rules.return_deadline, self._rules.max_time_to_ready or 0))

    def _close(self, why: str) -> BenchError:
        """Nothing more is sent, and the drive is not blamed."""
        self._channel.lost = error = BenchError(why)
        return error

    def _log(self, name: str, fault: str, start_s: float) -> None:
        took_s = self._backend.now() - start_s
        reply = Reply(not fault, fault or "success", start_s=start_s, duration_s=took_s)
        self._channel.evidence.log(name, reply, None)
