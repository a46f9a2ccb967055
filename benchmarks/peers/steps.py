"""A harness with no instructions, skills or MCP servers: its start, its steps and its idle daemon."""

import subprocess
from statistics import median

from benchmarks.peers.harness import faults
from benchmarks.peers.model import Script

STEPS = {"start": 0, "steps50": 50, "steps500": 500}
IDLE_SECONDS = 20


def prepare(harness):
    work = harness.folder / "work"
    work.mkdir()
    for number in range(max(STEPS.values())):
        text = "the quick brown fox jumps over the dog"
        lines = (f"MARK{number:03} line {line:02} {text}" for line in range(32))
        (work / f"f{number:03}.txt").write_text("".join(f"{line:.<63}\n" for line in lines))
    subprocess.run(["git", "init", "-q", work], check=True)
    return steps(harness, 0)["faults"]


def steps(harness, count):
    """Each step reads a file of 2 KiB."""
    work = harness.folder / "work"
    script = Script([harness.call("read", file=work / f"f{number:03}.txt") for number in range(count)])
    row = harness.run("ask", work, script)
    if gaps := script.gaps():
        row |= {"step_ms": median(gaps), "last_steps_ms": median(gaps[-20:])}
    return row | {"faults": faults(row, script, [("read", [f"MARK{number:03}"]) for number in range(count)])}


def idle(harness):
    row = harness.run("daemon", harness.folder / "work", Script([]), IDLE_SECONDS)
    return row | {"faults": ["the daemon stopped"] * (row["wall_ms"] < IDLE_SECONDS * 1e3)}
