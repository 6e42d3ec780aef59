import gzip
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


UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"]
WESTERN = [
    "",
    "µ",
    "\u00a0",
    "\u201cx\u201d",
    "\u2019",
    "70 °C",
    "±5 %",
    "à revoir",
    "Größe",
    "€",
    "…",
    "-+*/!" * 40,
]
OTHER = [
    "Ω",
    "≤ 5 → ∞",
    "固件测试的限值。" * 40,
    "펌웨어",
    "прошивка",
    "קושחה",
    "✅🚀",
    "─" * 60,
    "日本aБ",
    "\x1b[0m",
]
# Each comes with an odd and an even length: only an even one can be taken for UTF-16.
SHAPES = ["a='{}'", "a ='{}'", "# {}\n[a]\n", "[[drives]] #{}\nb=1\n", "a = 1\n" * 2000 + "b = '{}'\n"]


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        return text.read_text(tmp_path / "file")

    return read


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_read_text(read, encoding):
    assert read("at 70 °C\r\nb\rc\n".encode(encoding)) == "at 70 °C\nb\nc\n"


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_and_chaotic_files_are_read_as_written(read, encoding):
    words = WESTERN if encoding == "cp1252" else WESTERN + OTHER
    written = ["", "\n", "ab", *(shape.format(word) for shape in SHAPES for word in words)]
    assert [each for each in written if read(each.encode(encoding)) != each] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_allows_any_first_character(read, encoding):
    written = [f"{word}\na = 1\n" for word in WESTERN + OTHER]
    assert [each for each in written if read(f"\ufeff{each}".encode(encoding)) != each] == []


@pytest.mark.parametrize("encoding", UNICODE)
def test_a_cut_in_mid_character_spoils_only_that_character(read, encoding):
    assert read("a = 'é'\n# 固".encode(encoding)[:-1]) == "a = 'é'\n# \ufffd"


def test_a_comment_does_not_choose_the_encoding(read):
    assert read("# coding: cp1252\na = 'é'\n".encode()).endswith("'é'\n")


@pytest.mark.parametrize("encoding", ["shift_jis", "gbk", "cp1251"])
@pytest.mark.parametrize("end", ["\n", "\n\n"])
def test_a_comment_in_another_code_page_leaves_the_settings_whole(read, encoding, end):
    comment = "прошивка Ѓ" if encoding == "cp1251" else "ファームウェア、試験。"
    assert read(f"# {comment}\na = 1{end}".encode(encoding)).endswith(f"\na = 1{end}")


@pytest.mark.parametrize(
    "content",
    [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PK\3\4\x14\0\0\0\x08\0", gzip.compress(b"a", mtime=0), bytes(64)],
    ids=["png", "zip", "gzip", "zeros"],
)
def test_a_binary_file_is_refused(read, content):
    with pytest.raises(Refused, match="not a text file"):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "cannot read"), (b"x" * 11, "larger than"), (b"\x7fELF\0", "not a text")]
)
def test_unreadable_text(tmp_path, content, cause):
    if content:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(Refused, match=f"{cause}.* Check"):
        text.read_text(tmp_path / "file", limit=10)


def test_a_file_may_begin_with_a_zero_width_space(tmp_path):
    (tmp_path / "a").write_text(pasted := '\u200bmax = "5 \u00b5s"\n', encoding="utf-8")
    assert text.read_text(tmp_path / "a") == pasted
