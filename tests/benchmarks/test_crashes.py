import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from roost.workspace.sandbox import probe

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or bool(probe.problem()), reason="needs Linux's sandbox"
)


def campaign(rows, *flags):
    command = [sys.executable, "-m", "benchmarks.crashes", "--rows", rows, *flags]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return [json.loads(line) for line in rows.read_text().splitlines()]


def test_a_short_campaign_finds_no_fault(tmp_path):
    scenarios = ["turn", "undo", "staged", "proposals", "approvals"]
    kills = Counter()
    for row in campaign(tmp_path / "rows", "--kills", "15", "--only", *scenarios):
        kills[row["scenario"]] += sum(row["landed"].values())
    assert min(kills[scenario] for scenario in scenarios) >= 3


def test_a_stopped_campaign_goes_on_from_its_rows(tmp_path):
    first = {"round": 0, "scenario": "undo", "seed": 1, "commit": "", "cpu": 1, "failures": []}
    first["landed"] = {"undo: files half moved": 1}
    (tmp_path / "rows").write_text(json.dumps(first) + "\n")
    kept, added = campaign(tmp_path / "rows", "--kills", "2", "--only", "undo", "proposals")
    assert (kept, added["scenario"]) == (first, "proposals")
