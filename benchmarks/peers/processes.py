"""Runs a harness away from the network, measures it, and ends what it leaves running. Linux only."""

import contextlib
import ctypes
import os
import resource
import signal
import socket
import subprocess
import threading
from pathlib import Path

from benchmarks.peers.model import now

CLONE_NEWNET, PR_SET_CHILD_SUBREAPER = 0x40000000, 36


def isolate():
    """Enter a network namespace with only loopback, and adopt orphans. Call it before any thread starts."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.unshare(CLONE_NEWNET) or libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise SystemExit(
            f"Cannot make a network namespace, which needs root: {os.strerror(ctypes.get_errno())}"
        )
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("The network namespace has more than loopback.")


def _descendants(pid, others=()):
    with contextlib.suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError), open(f"/proc/{pid}/task/{task}/children", "rb") as children:
                for child in set(map(int, children.read().split())).difference(others):
                    yield child
                    yield from _descendants(child)


def _resident_mib(pids):
    pages = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            pages += int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 2**20


def _end(others):
    while pids := list(_descendants(os.getpid(), others)):
        for pid in pids:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _cpu_ms():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e3


def launch(command, environ, folder, log, limit, sample_memory):
    """Run for at most `limit` seconds. Returns the moment of the start, and the figures."""
    others = set(_descendants(os.getpid()))
    done, memory, cpu = threading.Event(), [0.0], _cpu_ms()

    def watch():
        while not done.wait(0.025 if sample_memory else limit):
            memory.append(_resident_mib(_descendants(os.getpid(), others)))
            if now() - start > limit:
                process.kill()
                break

    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        start = now()
        process = subprocess.Popen(command, env=environ, cwd=folder, start_new_session=True, **streams)
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        code, wall = process.wait(), now() - start
    finally:
        done.set()
        watcher.join()
        _end(others)
    figures = {"exit": code, "wall_ms": wall * 1e3, "cpu_ms": _cpu_ms() - cpu}
    if sample_memory:
        figures |= {"peak_mib": max(memory), "last_mib": memory[-1]}
    return start, figures
