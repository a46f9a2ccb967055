"""Roost's calls in a large repository, each beside the program that sets the pace for it."""

from statistics import median

from benchmarks.peers.harness import faults
from benchmarks.peers.model import Script, now
from benchmarks.peers.repository import CALLERS, COMMON_WORD, SCHEMAS, SYMBOL
from benchmarks.peers.turn import undo_faults

# A name, Roost's tool, its pattern, ripgrep's options for the same job, and what the result must hold.
SEARCHES = [
    ("Glob, 10 files match", "glob", "**/*.proto", ["--files", "--glob"], SCHEMAS),
    ("Glob, 40% of files match", "glob", "**/*.py", ["--files", "--glob"], [".py\n"]),
    ("Search, 12 files match", "search", SYMBOL, ["--line-number"], CALLERS),
    # Roost counts every match and shows only the first, so ripgrep is not made to print a million lines.
    ("Search, most files match", "search", COMMON_WORD, ["--count"], [f"  {COMMON_WORD} "]),
]


def first_command(harness, repository, thinking):
    pace, _ = _time(harness, ["git", "status"], repository)
    script = Script([harness.call("shell", command="echo built > stamp.txt")], thinking)
    found = faults(harness.run("work", repository.folder, script), script, [("the command", [])])
    found += ["the command's file is not on disk"] * (not (repository.folder / "stamp.txt").exists())
    found += undo_faults(harness, repository)
    repository.reset()
    harness.restore_home()
    name = f"First command, after {thinking} s of thinking" if thinking else "First command"
    return [_row(name, repository, script, "git status", pace, found)]


def searches(harness, repository):
    """Each is the first call of a run, so it pays for what Roost loads to make it."""
    rows = []
    for name, tool, pattern, options, expected in SEARCHES:
        pace, printed = _time(harness, ["rg", *options, pattern], repository)
        script = Script([harness.call(tool, pattern=pattern)])
        found = faults(harness.run("work", repository.folder, script), script, [(tool, expected)])
        found += ["ripgrep found nothing"] * (not printed)
        rows.append(_row(name, repository, script, "ripgrep", pace, found))
        harness.restore_home()
    return rows


def _time(harness, command, repository):
    times = []
    for _ in range(3):
        start = now()
        printed = harness.output(command, repository.folder)
        times.append((now() - start) * 1e3)
    return median(times), printed


def _row(name, repository, script, against, pace, found):
    figures = {"call_ms": next(iter(script.gaps()), None), "against": against, "against_ms": pace}
    return {"call": name, "files": repository.size, **figures, "faults": found}
