import json
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("the benchmark reads /proc", allow_module_level=True)

from benchmarks.peers import turn
from benchmarks.peers.harness import Harness
from benchmarks.peers.model import serving
from benchmarks.peers.report import report
from benchmarks.peers.repository import Repository


@pytest.fixture
def roost(tmp_path):
    programs = Path(sys.executable).parent
    (tmp_path / "_rt").mkdir()
    (tmp_path / "_rt/bin").symlink_to(programs)
    with serving() as server:
        yield Harness("roost-yes", tmp_path / "roost", server, peers=tmp_path, roost=programs / "roost")


def test_the_working_turn_counts_and_is_reported(roost, tmp_path, capsys):
    repository = Repository(tmp_path, 50)
    assert len(repository.git("ls-files").splitlines()) == 50
    assert turn.prepare(roost, Repository(tmp_path, 40)) == []
    home = sorted(roost.home.rglob("*"))

    rows = turn.turns(roost, repository)

    assert [(row["use"], row["faults"]) for row in rows] == [("first", []), ("later", [])]
    assert str(tmp_path) not in json.dumps(rows)
    assert sorted(roost.home.rglob("*")) == home
    assert repository.git("status", "--porcelain", "--ignored") == "!! build/\n"

    about = {"harness": "roost-yes", "mode": "turn", "commit": "abc", "load": 0, "wall_ms": 100}
    peer = rows[0] | about | {"harness": "pi", "wall_ms": 400}
    lines = [rows[0] | about, peer, peer | {"wall_ms": 1, "faults": ["exit code 1"]}]
    (tmp_path / "rows").write_text("\n".join(map(json.dumps, lines)))
    report(tmp_path / "rows")
    printed = capsys.readouterr().out
    assert "÷ pi (target: under 1) | 0.25, met" in printed
    assert "Not counted: 1 of pi in turn (exit code 1)" in printed


def test_a_turn_whose_edits_were_not_made_does_not_count(roost, tmp_path):
    roost.settings["tools"]["edit"] = roost.settings["tools"]["read"]
    assert "wrong result of test" in turn.prepare(roost, Repository(tmp_path, 40))
