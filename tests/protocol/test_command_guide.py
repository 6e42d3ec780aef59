from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("path", ["ssdgate/protocol/nvme/verify.py", "ssdgate/backends/sim/nvme/verify.py"])
def test_the_guide_shows_the_file_as_it_is(path):
    guide = (ROOT / "docs/guides/adding-a-command.md").read_text()
    shown = guide.split(f"This is `{path}`")[1].split("```python\n")[1].split("```")[0]
    assert shown == (ROOT / path).read_text()
