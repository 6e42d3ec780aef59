"""How `make` retries the timing tests, with a stand-in for pytest."""

import subprocess

import pytest

from ci.guest.host import CHECKOUT

PYTEST = """#!/bin/sh
case "$*" in
*--collect-only*) printf '%s\\n' 'tests/guest/a.py::test_a[x y]' tests/guest/a.py::test_b '2 tests' ;;
*--last-failed*) exit {again} ;;
*"sweep and not guest"*) exit {simulated} ;;
*worksteal*) exit {others} ;;
*) exit {first} ;;
esac
"""
TWO = ["Timing tests retried: 2", "tests/guest/a.py::test_a[x y]", "tests/guest/a.py::test_b"]
NONE = ["Timing tests retried: 0"]


@pytest.mark.parametrize(
    ("first", "again", "others", "passes", "lines"),
    [
        (0, 1, 0, True, NONE),
        (1, 0, 0, True, TWO),
        (1, 1, 0, False, TWO),
        (1, 0, 1, False, TWO),
        (0, 0, 2, False, NONE),
        (2, 0, 0, False, NONE),
    ],
)
def test_retries_are_counted_and_named(tmp_path, first, again, others, passes, lines):
    (tmp_path / "pytest").write_text(
        PYTEST.format(first=first, again=again, others=others & 1, simulated=others >> 1)
    )
    (tmp_path / "pytest").chmod(0o755)
    line = ["make", "--no-print-directory", "--old-file=setup-current", "test-all", f"BIN={tmp_path}"]
    done = subprocess.run(
        [*line, f"--file={CHECKOUT}/Makefile"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode == 0, done.stdout.splitlines()) == (passes, lines)
