"""What the guest raises."""


class GuestError(RuntimeError):
    """The guest, or something that it needs, is broken."""


class GuestTimeout(GuestError):
    """Something in the guest missed its deadline."""
