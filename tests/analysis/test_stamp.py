import pytest

from ssdgate.analysis.stamp import Label, block, diagnose

OURS = Label(run=7, lba=2**33, generation=5)


@pytest.mark.parametrize("size", [512, 4096, 65536])
def test_a_wrong_block_says_what_it_is(size):
    right, old, half = block(OURS, size), block(OURS._replace(generation=4), size), size // 2
    flipped = [right[:at] + bytes([right[at] ^ 1]) + right[at + 1 :] for at in (3, half, size - 1)]
    kinds = {
        "stale": [old, block(OURS._replace(run=8), size)],
        "misplaced": [block(OURS._replace(lba=0), size)],
        "zeroed": [bytes(size)],
        "torn": [right[:half] + old[half:], bytes(half) + right[half:]],
        "corrupt": [*flipped, b"\xff" * size],
    }
    assert len(right) == size and diagnose(right, OURS) is None
    for kind, blocks in kinds.items():
        assert [diagnose(data, OURS)[0] for data in blocks] == [kind] * len(blocks)
