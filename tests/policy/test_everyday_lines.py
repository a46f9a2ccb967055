"""In the default mode, everyday reading passes unasked and its look-alikes never do."""

from pathlib import Path

import pytest

from roost.policy.gate import Gate
from roost.protocol.effects import Run
from roost.settings.load import load_config


def lines_of(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


@pytest.fixture
def passes(tmp_path):
    workspace = tmp_path / "project"
    for name in ("README.md", "src/app.py", "src/util.py", "tests/conftest.py", "docs/guide.md"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).touch()
    gate = Gate(load_config(workspace, {"HOME": str(tmp_path), "ROOST_HOME": str(tmp_path / "roost")}))
    assert gate.mode == "default"
    return lambda line: gate.judge("bash", [Run(line)]).decision == "allow"


def test_at_least_95_percent_of_read_only_lines_pass_unasked(passes):
    lines = lines_of("read_only_lines.txt")
    asked = [line for line in lines if not passes(line)]
    assert len(lines) == 200
    assert len(asked) <= 10, "\n".join(asked)


def test_no_line_that_changes_something_passes(passes):
    lines = lines_of("changing_lines.txt")
    assert len(lines) >= 100
    assert [line for line in lines if passes(line)] == []
