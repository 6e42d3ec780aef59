"""`ssdgate health`, in this process."""

import json

import pytest

from ssdgate.cli.main import main


@pytest.fixture
def judge(capsys):
    """Gives the exit code, with the JSON or else the refusal."""

    def run(*words):
        code = main(["health", "--json", *map(str, words)])
        said = capsys.readouterr()
        return code, json.loads(said.out) if said.out else said.err

    return run


@pytest.fixture
def saved(tmp_path):
    def save(content, name="report.json"):
        text = json.dumps(content, indent=2) if isinstance(content, dict | list) else content
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save
