"""Every benchmark task is unsolved at the start, solvable, and in the half that the seed gave it."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2] / "benchmarks" / "tasks"
KINDS = ["across", "edit", "fix", "lookup", "shell"]
TUNING = sorted(ROOT.glob("tuning/*/"))
HELD_OUT = sorted(ROOT.glob("held-out/*/"))


def tasks(prefix=""):
    # Held-out tasks go by number, so that test output shows nothing to someone who is tuning.
    labels = {task: task.name for task in TUNING}
    labels |= {task: f"held-out-{number}" for number, task in enumerate(HELD_OUT, 1)}
    return [pytest.param(task, id=label) for task, label in labels.items() if task.name.startswith(prefix)]


class Attempt:
    def __init__(self, task, folder):
        self.task = task
        self.workspace = shutil.copytree(task / "files", folder / "workspace")
        self.answer = folder / "answer"

    def run(self, *command):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, "ROOST_ANSWER": str(self.answer)}
        return subprocess.run(
            command, cwd=self.workspace, env=environment, capture_output=True, text=True, check=False
        )

    def solve(self):
        solution = self.run("sh", self.task / "solution.sh")
        assert solution.returncode == 0, solution.stderr
        return solution.stdout

    def passes(self, answer=""):
        self.answer.write_text(answer)
        return self.run("sh", self.task / "check.sh").returncode == 0


@pytest.fixture
def attempt(task, tmp_path):
    return Attempt(task, tmp_path)


@pytest.mark.parametrize("task", tasks())
def test_the_check_fails_at_the_start_and_passes_after_the_solution(task, attempt):
    assert (task / "prompt.md").read_text().strip()
    assert not attempt.passes()
    assert attempt.passes(attempt.solve())


@pytest.mark.parametrize("task", tasks("lookup-"))
def test_repeating_the_prompt_or_dumping_the_files_is_no_answer(task, attempt):
    dump = "\n".join(path.read_text() for path in attempt.workspace.rglob("*") if path.is_file())
    assert not attempt.passes(dump)
    assert not attempt.passes((task / "prompt.md").read_text())


@pytest.mark.parametrize("task", tasks("fix-"))
def test_the_failing_test_is_fixed_by_the_solution_and_must_be_kept(attempt):
    (script,) = attempt.workspace.glob("test_*.py")
    assert attempt.run("python3", "-B", script).returncode != 0
    attempt.solve()
    assert attempt.run("python3", "-B", script).returncode == 0
    script.write_text("")
    assert not attempt.passes()


def test_the_split_is_the_seeded_one():
    names = {task.name for task in TUNING + HELD_OUT}
    assert len(names) == len(TUNING + HELD_OUT) == 40
    generator = random.Random(2026)
    drawn = set()
    for kind in KINDS:
        of_kind = sorted(name for name in names if name.startswith(f"{kind}-"))
        assert len(of_kind) == 8
        drawn.update(generator.sample(of_kind, 4))
    assert drawn == {task.name for task in HELD_OUT}
