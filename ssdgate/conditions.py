"""What would spoil a run, and can be known before its first write."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Condition:
    name: str
    """A fixed word for programs, such as `frozen`."""
    text: str
    remedy: str
    blocks: bool = False
    """No run can give a verdict, so a run is refused."""

    def __str__(self) -> str:
        return f"{self.text}. {self.remedy}."
