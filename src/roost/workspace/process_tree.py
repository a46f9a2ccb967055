"""Finds and ends every process that a command started. These calls block.

As a program, `MARK GROUP...` ends them; the watchdog runs that.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import psutil

from roost.system import groups, signals
from roost.workspace.spawn import MARKS

GRACE_SECONDS = 1.0
_KILL_SECONDS = 3.0  # a process in uninterruptible sleep, or another user's, may never go
_OUT_OF_REACH = (psutil.Error, OSError)

Tree = tuple[str, int | None]  # the start of a mark; the process group, while it exists


def members(trees: Sequence[Tree]) -> list[set[psutil.Process]]:
    """For each tree: the live processes with its mark or in its group, and their descendants."""
    if groups.END_WITH_ROOST:  # nothing can leave such a group, so there is no need to search
        return [_processes(groups.members(group)) for _, group in trees]
    everyone = _processes(psutil.pids())
    grouped: defaultdict[int | None, list[psutil.Process]] = defaultdict(list)
    marked: list[tuple[str, psutil.Process]] = []
    for process in everyone:
        with suppress(*_OUT_OF_REACH):
            grouped[groups.leader_of(process.pid)].append(process)
            marked += [(mark, process) for mark in process.environ().get(MARKS, "").split()]
    roots = [
        grouped[group] + [process for mark, process in marked if mark.startswith(prefix)]
        for prefix, group in trees
    ]
    children: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    for process in everyone if any(roots) else ():  # most commands leave nothing, and this is the slow part
        with suppress(*_OUT_OF_REACH):
            children[process.ppid()].append(process)
    result = []
    for pending in roots:
        found = set()
        while pending:
            if (process := pending.pop()) not in found:
                found.add(process)
                pending.extend(children[process.pid])
        result.append(set(filter(alive, found)))
    return result


def _processes(pids: Iterable[int]) -> set[psutil.Process]:
    found = set()
    for pid in pids:
        with suppress(*_OUT_OF_REACH):
            found.add(psutil.Process(pid))
    return found


def end(trees: Sequence[Tree]) -> list[bool]:
    """TERM, a moment to clean up, then KILL. Says for each tree whether anything was running."""
    if groups.END_WITH_ROOST:
        return [group is not None and groups.send(group, signals.KILL) for _, group in trees]
    before = members(trees)
    targets = set[psutil.Process]().union(*before)
    _send(targets, signals.TERM)
    _send(targets, signals.CONT)  # a suspended process cannot act on TERM
    deadline = time.monotonic() + GRACE_SECONDS
    while any(map(alive, targets)) and time.monotonic() < deadline:
        time.sleep(0.01)
    deadline = time.monotonic() + _KILL_SECONDS
    while targets and time.monotonic() < deadline:
        # Look again each round, because they may have forked since.
        targets = set(filter(alive, targets)).union(*members(trees))
        _send(targets, signals.KILL)
        time.sleep(0.005)
    return [bool(found) for found in before]


def at_work(process: psutil.Process) -> bool:
    """False for a sandbox's first process or a console's host, which follow their command out."""
    try:
        return bool(process.name() not in ("bwrap", "conhost.exe") or process.children())
    except _OUT_OF_REACH:
        return False


def alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except _OUT_OF_REACH:
        return False


def _send(processes: Iterable[psutil.Process], number: int) -> None:
    # Parents first: a shell that saw its child die would go on to its next command.
    for process in sorted(processes, key=lambda process: (process.create_time(), process.pid)):
        with suppress(*_OUT_OF_REACH):
            process.send_signal(number)  # psutil refuses if the pid now belongs to another process


if __name__ == "__main__":
    end([(sys.argv[1], int(group)) for group in sys.argv[2:]] or [(sys.argv[1], None)])
