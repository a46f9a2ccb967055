"""The working turn: a search, a glob, a read, three edits and two commands, with each harness's tools."""

import os
import re

from benchmarks.peers.harness import faults
from benchmarks.peers.mcp_server import TOOL
from benchmarks.peers.model import Script
from benchmarks.peers.repository import CALLERS, INSTRUCTION, PRICING, SCHEMAS, SYMBOL, WORDS

SKILLS = [f"{verb}-{word}" for verb in ("migrate", "profile") for word in WORDS[:25]]
EDITS = [
    (PRICING, "FREE_FROM = 5000", "FREE_FROM = 4000"),
    (PRICING, "FLAT_FEE = 499", "FLAT_FEE = 399"),
    ("shop/labels.py", 'SHIPPING = "Postage"', 'SHIPPING = "Delivery"'),
]


def prepare(harness, elsewhere):
    """Give the home its skills and MCP server, and warm it with a turn in another repository."""
    harness.add_to_home(harness.settings["mcp_files"])
    harness.add_to_home({f".agents/skills/{name}/SKILL.md": _skill(name) for name in SKILLS})
    found = _work(harness, elsewhere)["faults"]
    # Where a harness names only the server, the model has to be able to find the tool.
    script = Script([harness.call("find_mcp_tool")] if "find_mcp_tool" in harness.settings["tools"] else [])
    harness.run("work", elsewhere.folder, script)
    if not script.seen or TOOL["description"].encode() not in script.seen[-1].body:
        found.append("the MCP tool cannot be found")
    elsewhere.reset()
    harness.save_home()
    return found


def turns(harness, repository):
    """The rows of the folder's first use and of the next one."""
    first = _work(harness, repository)
    repository.revert()
    later = _work(harness, repository)
    later["faults"] += undo_faults(harness, repository)
    repository.reset()
    harness.restore_home()
    return [{"use": "first", **first}, {"use": "later", **later}]


def after_thinking(harness, repository):
    """A first use in which the model thinks before its first reply. That second is not counted."""
    row = _work(harness, repository, thinking=1)
    row |= {figure: row[figure] - 1000 for figure in ("wall_ms", "last_ms") if figure in row}
    row["faults"] += undo_faults(harness, repository)
    repository.reset()
    harness.restore_home()
    return {"use": "first, after thinking", **row}


def undo_faults(harness, repository):
    """Speed counts only if the checkpoints were really taken."""
    if "undo" not in harness.settings:
        return []
    harness.output(harness.settings["undo"], repository.folder)
    return ["undo left changes"] * bool(repository.git("status", "--porcelain"))


def _skill(name):
    description = f"How to {name.replace('-', ' a ')} in this team's services. Use when asked to."
    body = "".join(
        f"{number}. Look at each {word}, and note what changes.\n" for number, word in enumerate(WORDS, 1)
    )
    return f"---\nname: {name}\ndescription: {description}\n---\n{body}"


def _plan(harness, folder):
    """Each call's name, the call, and what its result must hold."""
    yield "search", harness.call("search", pattern=SYMBOL), [PRICING, *CALLERS]
    yield "glob", harness.call("glob", pattern="**/*.proto"), SCHEMAS
    yield "read", harness.call("read", file=folder / PRICING), ["TAX_PERCENT = 19"]
    for number, (name, old, new) in enumerate(EDITS, 1):
        yield f"edit {number}", harness.call("edit", file=folder / name, old=old, new=new), []
    yield "test", harness.call("shell", command="python3 check.py"), ["3 checks passed"]
    yield "write", harness.call("shell", command="python3 price_list.py > prices.txt"), []


def _work(harness, repository, thinking=0):
    names, calls, expected = zip(*_plan(harness, repository.folder), strict=True)
    script = Script(calls, thinking)
    row = harness.run("work", repository.folder, script)
    found = faults(row, script, zip(names, expected, strict=True))
    found = found or _missing(harness, repository.folder, script)
    gaps = dict(zip(names, script.gaps(), strict=False))
    about = {"files": repository.size, "protections": harness.settings["protections"]}
    return about | row | {"gaps_ms": gaps, "faults": found}


def _missing(harness, folder, script):
    first, last = script.seen[0].body.decode(), script.seen[-1].body.decode()
    written = folder / "prices.txt"
    sandboxed = re.search(r"passed in (mnt:\[\d+\])", last)[1] != os.readlink("/proc/self/ns/mnt")
    checks = {
        "an edit is not on disk": all(new in (folder / name).read_text() for name, _, new in EDITS),
        "the command's file is not on disk": written.exists() and written.read_text() == "fee 399\n",
        "AGENTS.md was not sent": INSTRUCTION in first,
        "a skill was not offered": all(name in first for name in SKILLS),
        "the MCP server was not offered": "ticketdesk" in last,
        "the sandbox is not as stated": sandboxed == ("sandbox" in harness.settings["protections"]),
    }
    return [fault for fault, passed in checks.items() if not passed]
