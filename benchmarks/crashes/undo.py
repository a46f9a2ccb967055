"""Undo, redo and /rewind of turns that changed many files, in a plain folder or a repository.

It knows Roost only by its commands and the user's files. `versions[n]` is the folder after n turns, and a
position of 1.5 is on the way between two of them.
"""

import math
import os
import time

from benchmarks.crashes.trial import assert_same, differences
from tests.support.endpoint import calls, say
from tests.support.staging import git, snapshot

SETTLED = 1.2  # seconds; a checkpoint copies a newer file, and would never rely on the repository
MOVES = 12
LEFTOVER = ".roost-undo.tmp"  # which a killed undo may leave
SCRIPT = """
trap 'echo stopped >> committed/3.txt; exit' TERM
for folder in committed modified untracked; do
  for file in $folder/[0-3].txt; do echo turn {0} >> $file; done
done
rm -f */gone{0}.txt; chmod +x */{0}.txt; ln -sf committed/{0}.txt link
mkdir -p new{0}/deep; printf '\\0\\{0}' > new{0}/deep/data.bin; mv committed/moved{0}.txt new{0}
rm committed/swap{0}.txt; mkdir committed/swap{0}.txt; echo inside > committed/swap{0}.txt/file
"""


def play(trial):
    chance, in_git = trial.chance, trial.chance.random() < 0.7
    make_project(trial, in_git)
    versions, cut_short = [snapshot(trial.work)], False
    for number in range(1, chance.randint(1, 2) + 1):
        if number > 1 and chance.random() < 0.4:
            work_meanwhile(trial, versions, in_git, "between")
        cut_short |= take_turn(trial, number, versions[-1])
        if (now := snapshot(trial.work)) != versions[-1]:
            versions.append(now)
    if len(versions) == 1:
        trial.run("sessions")  # the home must open, even if the kill came before it had a database
        return
    positions, repository = {len(versions) - 1}, snapshot(trial.work / ".git")
    for number in range(MOVES):
        if chance.random() < (0.1 if number else 0.6):
            assert_same(snapshot(trial.work / ".git"), repository, "the repository was changed")
            work_meanwhile(trial, versions, in_git, number)
            repository = snapshot(trial.work / ".git")
        actions = ["undo"] * (max(positions) > 0) + ["redo"] * (min(positions) < len(versions) - 1)
        action = chance.choice(actions + ["rewind"] * (number == 0 and not cut_short))
        positions = move(trial, action, versions, positions)
    for action, end in (("redo", versions[-1]), ("undo", versions[0])):
        for _ in versions:
            if snapshot(trial.work) != end:
                trial.move(action)
        assert_same(snapshot(trial.work), end, f"repeating {action} did not finish it")
    assert_same(snapshot(trial.work / ".git"), repository, "the repository was changed")
    edit_after_a_kill(trial, versions)


def make_project(trial, in_git):
    def write(folder, text):
        for name in (*range(5), "gone1", "gone2", "moved1", "moved2", "swap1", "swap2"):
            file = trial.write(f"{folder}/{name}.txt", f"{folder} {name} {text}\r\nEND\n")
            os.utime(file, (1e9 + len(text),) * 2)  # git trusts its index only for files older than it

    write("committed", "first")
    write("modified", "first")
    if in_git:
        git(trial, "init", "-q", "--template=")
        git(trial, "add", "-A")
        git(trial, "commit", "-qm", "Begin")
    write("modified", "not committed")
    write("untracked", "first")
    if in_git:
        time.sleep(SETTLED)


def take_turn(trial, number, before):
    """Whether it was killed."""
    command = [("bash", {"command": SCRIPT.format(number)})]
    tools = [("write_file", {"path": f"written{number}/file.txt", "content": "written\n"})]
    for path in ("committed/4.txt", "modified/0.txt", "untracked/4.txt"):
        edit = {"path": path, "old_string": "END", "new_string": f"edit {number}\nEND"}
        tools += [("read_file", {"path": path}), ("edit_file", edit)]
    trial.endpoint.play(calls(*trial.chance.choice([command + tools, tools + command])), say("Done."))
    words = ("run", "--yes", "--json", "--continue", "Change the files.")
    process = trial.attempt(f"turn {number}", *words, within=trial.chance.choice([0, 0, 0.5, 1, 1]))
    if not process.killed:
        assert all(event["type"] != "tool.failed" for event in process.succeeded().shown), "a call failed"
    elif snapshot(trial.work) != before:
        trial.count("turn", "files changed")
    else:
        begun = any(event["type"] == "checkpoint.started" for event in process.shown)
        trial.count("turn", "first checkpoint" if begun else "before its checkpoint")
    return process.killed


def work_meanwhile(trial, versions, in_git, label):
    """The user writes a file, and has git drop what the amended commit no longer needs."""
    name = f"committed/mine-{label}.txt"
    file = trial.write(name, "the user's own\n")
    for version in versions:
        version[name] = (file.stat().st_mode, file.read_bytes())
    if in_git:
        git(trial, "add", "-A")
        git(trial, "commit", "-q", "--amend", "-m", "Begin again")
        git(trial, "reflog", "expire", "--expire=now", "--all")
        git(trial, "gc", "-q", "--prune=now")


def move(trial, action, versions, positions):
    """The positions that the folder can be in afterwards. There must be one that fits its files."""
    command, typed = ("chat", "/rewind\n") if action == "rewind" else (action, "")
    process = trial.attempt(action, command, "--json", stdin=typed)
    process = trial.settle_doubts(process) if action == "undo" else process
    now, possible = snapshot(trial.work), set()
    for start in positions:
        goal = math.floor(start) + 1 if action == "redo" else math.ceil(start) - 1
        if not 0 <= goal < len(versions):
            possible |= {start} if process.returncode else set()
        elif process.killed:
            possible |= {start, goal + (-0.5 if action == "redo" else 0.5)}
            if process.stdout or action == "rewind":  # one that has not said so must not count as done
                possible.add(goal)
        elif process.returncode == 0:
            possible.add(goal)
    if process.killed:
        whole = [number for number, version in enumerate(versions) if version == now]
        place = "no file moved" if positions.intersection(whole) else "all files moved"
        trial.count(action, place if whole else "files half moved")
    strays = {position: misfits(now, versions, position) for position in possible}
    fitting = {position for position in possible if not strays[position]}
    assert fitting, f"{action} from {positions} ended with {process.returncode}: {strays} {process.said}"
    return fitting


def misfits(now, versions, position):
    """The files that are whole in neither version."""
    one, other = (differences(now, versions[side(position)]) for side in (math.floor, math.ceil))
    return [name for name in one if name in other and not (position % 1 and name.endswith(LEFTOVER))]


def edit_after_a_kill(trial, versions):
    move(trial, "redo", versions, {0})
    file = trial.write(trial.chance.choice(["committed/0.txt", "modified/0.txt"]), "edited since\n")
    trial.run(trial.chance.choice(["undo", "redo"]), code=None)
    assert file.read_text() == "edited since\n", "the user's later edit was overwritten"
