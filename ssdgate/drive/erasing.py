"""Choosing an erase method, and coping with one that the host has barred."""

from collections.abc import Callable

from ssdgate.access.channel import Channel
from ssdgate.errors import EraseBarred, Frozen
from ssdgate.interfaces.base import Interface
from ssdgate.protocol.commands import Effect

TRIM = "trim"


def preparations(channel: Channel, interface: Interface, chosen: str) -> list[str]:
    """In the order in which they are tried. `chosen` is the policy's `erase.preparation`."""
    if chosen != "auto":
        return [chosen]
    sanitize = ("sanitize-block", "sanitize-crypto") if channel.guard.opted_in("sanitize") else ()
    return [method for method in ("secure-erase", *sanitize, TRIM) if method in interface.capabilities]


def effect_of(method: str) -> Effect:
    return Effect.SANITIZE if "sanitize" in method else Effect.DESTRUCTIVE


def by_first_that_works(channel: Channel, methods: list[str], erase: Callable[[str], float]) -> float:
    """A barred method has erased nothing, so none is ever carried out twice."""
    method, *others = methods
    try:
        try:
            return erase(method)
        except Frozen:
            if channel.was_thawed or not channel.cycle_power():
                raise
        channel.was_thawed = True
        channel.evidence.note("The drive was frozen, so its power was cycled.")
        return erase(method)
    except EraseBarred as barred:
        if not others:
            raise
        channel.evidence.note(f"Preparation could not use {method}: {barred}")
    return by_first_that_works(channel, others, erase)
