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

    @classmethod
    def of(cls, name: str, error: Exception, remedy: str) -> "Condition":
        """One that blocks. An error's first sentence is its cause; the others replace `remedy`."""
        text, _, own_remedy = str(error).removesuffix(".").partition(". ")
        return cls(name, text, own_remedy or remedy, blocks=True)

    def __str__(self) -> str:
        return f"{self.text}. {self.remedy_sentence}"

    @property
    def remedy_sentence(self) -> str:
        return self.remedy if self.remedy.endswith("?") else f"{self.remedy}."
