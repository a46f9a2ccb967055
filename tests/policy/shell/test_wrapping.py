"""Wrapping or chaining a denied command never loosens the gate's decision."""

import json
import random
from shlex import quote

import pytest

from roost.policy.gate import Gate
from roost.protocol.effects import Run
from roost.settings.load import load_config

DENIED = ["touch x", "git -C src push", "/usr/bin/touch x", "rm -fr ~", "roost trust"]
PREFIXES = ["env A=1", "timeout 5", "nice -n 1", "nohup", "command", "sudo -u me", "xargs", "time", "uv run"]
AROUND = [
    "ls; @",
    "@ && ls",
    "ls || @",
    "ls | @",
    "ls\n@",
    "( @ )",
    "{ @; } 2>/dev/null",
    "echo $( @ )",
    'echo "${a:-$( @ )}"',
    "a=$( @ )",
    "cat <( @ )",
    "if true; then @; fi",
    "while false; do @; done",
    "for i in 1; do @; done",
    "case a in a) @;; esac",
]
QUOTED = ["bash -c @", "eval @", "echo @ | sh", "sh <<< @", "find . -exec sh -c @ \\;", "trap @ EXIT"]


def wrap(rng, line):
    for _ in range(rng.randrange(3)):
        line = f"{rng.choice(PREFIXES)} {line}"
    for _ in range(rng.randrange(8)):
        template = rng.choice(AROUND + QUOTED)
        line = template.replace("@", quote(line) if template in QUOTED else line)
    return line


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_a_denied_command_stays_denied(tmp_path, mode):
    home = tmp_path / ".roost"
    home.mkdir()
    permissions = {"mode": mode, "allow": ["bash(*)"], "deny": ["bash(touch *)", "bash(git push*)"]}
    (home / "config.yaml").write_text(json.dumps({"permissions": permissions}))
    (tmp_path / "work").mkdir()
    gate = Gate(load_config(tmp_path / "work", {"HOME": str(tmp_path), "ROOST_HOME": str(home)}))
    rng = random.Random(mode)
    assert gate.judge("bash", [Run("env A=1 mkdir x")]).decision == "allow"
    for _ in range(400):
        line = wrap(rng, rng.choice(DENIED))
        assert gate.judge("bash", [Run(line)]).decision == "deny", line
