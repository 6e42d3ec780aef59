"""Random commands in any order leave the data that the model expects."""

import pytest

from ssdgate import CommandSequence, Cost


@pytest.mark.drive_state("any", all_namespaces=True)
@pytest.mark.cost(of=lambda keys, _: Cost(keys.commands * 16e3, keys.commands * 0.03))
def test_random_commands(sequence: CommandSequence) -> None:
    """One command in a hundred is a reset, and those take most of the time."""
    sequence.run()
