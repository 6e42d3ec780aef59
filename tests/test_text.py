import re

import pytest

from ssdgate import text
from ssdgate.errors import Refused


def test_control_characters_are_spelt_out():
    assert text.printable("é\x1b[2J\0\r\nb") == "é\\x1b[2J\\x00\\r\nb"
    assert text.one_line("a\nb") == "a\\nb"


def test_file_names_are_harmless_and_distinct():
    texts = ["S1", "a/b", "a b", "a_b", "..", ".", "", "../x", "-rf", "x" * 300, "x" * 301, "\udcff"]
    names = [text.file_name(each) for each in texts]
    assert names[0] == "S1"
    assert len(set(names)) == len(texts)
    assert all(re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name) for name in names)


def test_suggest_gives_the_nearest_word_or_all():
    assert text.suggest("trm", ["trim", "fua"], "things") == "Did you mean 'trim'?"
    assert text.suggest("zzz", ["trim", "fua"], "things") == "Known things: fua, trim."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_read_text(tmp_path, encoding):
    (tmp_path / "file").write_bytes("at 70 °C\r\nb\rc\n".encode(encoding))
    assert text.read_text(tmp_path / "file") == "at 70 °C\nb\nc\n"


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "cannot read"), (b"x" * 11, "larger than"), (b"\x7fELF\0", "not a text")]
)
def test_unreadable_text(tmp_path, content, cause):
    if content:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(Refused, match=f"{cause}.* Check"):
        text.read_text(tmp_path / "file", limit=10)
