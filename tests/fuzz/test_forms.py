"""Files as editors, shells and word processors leave them."""

import contextlib
import re

import pytest

from ssdgate.errors import Refused
from ssdgate.policy.load import load
from ssdgate.text import warn
from tests.fuzz.samples import KINDS, POLICY, read

TOML = ("policy", "bench", "table")
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "ansi": lambda text: text.encode("cp1252"),
    "blank-lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no-break-spaces": lambda text: text.replace(" = ", "\u00a0=\u00a0").replace("SSD ", "SSD\u00a0"),
    "banner": lambda text: f"Last login: Mon 09:12\n=====\n[root@rack1 ~]# cat file\n{text}",
    "fence": lambda text: f"```text\n{text}```\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_same_result(tmp_path, capsys, kind, form):
    text = KINDS[kind][0]
    assert read(kind, tmp_path, FORMS[form](text)) == read(kind, tmp_path, text)
    assert ("banner" in capsys.readouterr().err.rpartition(".txt")[2]) == (
        form in ("banner", "fence") and kind != "smartctl"
    )


@pytest.mark.parametrize("quotes", ["\u201c\u201d", "\u201e\u201c", "\u2018\u2019"], ids=ascii)
@pytest.mark.parametrize("kind", TOML)
def test_curly_quotes(tmp_path, kind, quotes):
    text = KINDS[kind][0]
    curly = re.sub('"(.*?)"', rf"{quotes[0]}\1{quotes[1]}", text)
    assert read(kind, tmp_path, curly) == read(kind, tmp_path, text)


def test_what_is_inside_a_text_stays(tmp_path):
    reason = "it\u2019s \u201cfine\u201d\u00a0# [[[ 1.2.3"
    policy = read("policy", tmp_path, POLICY.replace("bug 412 à revoir", reason))
    assert policy["waiver"][0]["reason"] == reason


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("kind", KINDS)
def test_no_cut_within_the_last_value_is_read_in_silence(tmp_path, capsys, kind, encoding):
    whole = KINDS[kind][0].rstrip("\n")
    for cut in (1, 2, 3):
        warn.cache_clear()
        with contextlib.suppress(Refused):
            read(kind, tmp_path, whole.encode(encoding)[:-cut])
            assert "cut short" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [*TOML, "job"])
def test_a_cut_that_changes_no_value_gives_a_warning(tmp_path, capsys, kind):
    text = KINDS[kind][0]
    assert read(kind, tmp_path, f"{text}# é".encode()[:-1]) == read(kind, tmp_path, text)
    assert "cut short" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "text", "cause"),
    [
        ("policy", '[consistency]\nmax_stall = "50', "cut short"),
        ("policy", "[consistency]\nmin_iops = 5.000\n", "may mean 5000 or 5"),
        ("policy", "[consistency]\nmin_iops = 5,000\n", "no thousands separator"),
        ("policy", '[health]\nattribute_tables = "C:\\own.toml"\n', "single quotes"),
        ("policy", "Extends: datacenter\n[consistency]\njobs = 2\n", "line 1"),
        ("policy", "", "sets nothing"),
        ("job", "time_based\n[w]\n", "no section"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, kind, text, cause):
    with pytest.raises(Refused, match=cause):
        read(kind, tmp_path, text)


@pytest.mark.parametrize("written", ["\u201c0.5\u00a0s\u201d", "0,5 s", "500ms"], ids=ascii)
def test_a_setting_as_people_type_it(written):
    assert load(None, [f"stalls.max_stall={written}"]).stalls.max_stall == 0.5


@pytest.mark.parametrize("setting", ["stalls.idle_gaps=[0,5s]", "consistency.spare=0,25%"])
def test_a_comma_in_a_list_is_never_guessed(setting):
    with pytest.raises(Refused, match="decimal point"):
        load(None, [setting])


def test_a_last_value_that_may_be_cut_short_is_shown_in_a_warning(tmp_path, capsys):
    text = "[consistency]\nmin_iops = 80"
    assert read("policy", tmp_path, text.encode()) == read("policy", tmp_path, f"{text}\n")
    assert "'min_iops = 80', has no line end" in capsys.readouterr().err
