import random

import pytest
from msgspec.structs import replace

from roost.policy import clues
from roost.policy.gate import Gate
from roost.policy.rules import Rule
from roost.settings.load import load_config

NAMES = [
    "a",
    "b",
    "work",
    "A.db",
    "x.db",
    ".env",
    ".ENV.sample",
    "ID_RSA",
    ".ssh",
    ".kube",
    ".roost",
    "token",
    "Σ",
]
PARTS = ["a", "b", "work", "*", "**", "*.db", "a*", "*Σ", ".env", "[ab]", "?"]


def some_path(chance, names, most=4):
    return "/".join(chance.choices(names, k=chance.randint(1, most)))


def some_rule(chance):
    pattern = chance.choice(["", "", "~/", "../", "/**/"]) + some_path(chance, PARTS, 3)
    return {"tool": "read_file", "pattern": pattern, "glob": chance.random() < 0.4}


@pytest.mark.parametrize("seed", range(40))
def test_the_sieve_keeps_exactly_what_may_be_read(user, seed):
    chance = random.Random(seed)
    permissions = {
        kind: [some_rule(chance) for _ in range(chance.randint(0, 2))] for kind in ("deny", "ask", "allow")
    }
    permissions["mode"] = chance.choice(["default", "bypassPermissions"])
    gate = Gate(load_config(user.work, user.env, {"permissions": permissions}))
    (user.work / "link").symlink_to("a/b")
    paths = gate.paths
    inside = [user.work / name for name in (".", "a", "link", ".ssh", "a/../b")]
    for folder in (
        *inside,
        user.work.parent,
        paths.user_home,
        paths.home,
        paths.home / "copies",
        paths.home / "a",
    ):
        names = [some_path(chance, NAMES) for _ in range(25)]
        assert gate.sieve(folder)(names) == [name for name in names if gate.may_read(folder / name, folder)]


def test_a_rule_leaves_a_clue_in_each_copy_of_its_folder():
    chance = random.Random(1)
    for _ in range(200):
        pattern = some_path(chance, PARTS, 3)
        rule = replace(
            Rule.of("deny", f"read_file({pattern})", "/work/a", "/b"), mirrors=("/b/work", "/work/a")
        )
        for folder in ("/", "/b", "/b/work", "/b/work/a", "/work"):
            names = [some_path(chance, ["a", "b", "work", "x.db"], 5) for _ in range(20)]
            covered = {it for it in names if rule.covers_path(f"{folder.rstrip('/')}/{it}", write=False)}
            assert covered <= clues.Clues(clues.of_rules([rule], folder)).suspects(names), pattern
