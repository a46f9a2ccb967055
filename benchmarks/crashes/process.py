"""Roost's real entry point in a forked process, which sends itself SIGKILL at a chosen step.

A step is anything that changes the world: a write to a database, a file or a folder, a program started, a
connection made. Counting steps, not seconds, puts kills inside the work however busy the machine is.
"""

import ctypes
import gc
import json
import mmap
import os
import signal
import sqlite3
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module

import psutil

from roost.cli.main import main

STEPS = {"subprocess.Popen", "socket.connect"} | {
    f"os.{name}" for name in ("chmod", "link", "mkdir", "remove", "rename", "rmdir", "symlink", "truncate")
}
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_prctl = ctypes.CDLL(None).prctl


class Fuse(ctypes.Structure):
    """Shared with the process, which dies `delay` seconds after step `last`, or never if that is 0."""

    _fields_ = (("steps", ctypes.c_long), ("last", ctypes.c_long), ("delay", ctypes.c_double))

    def step(self):
        self.steps += 1
        if self.steps == self.last and self.delay:
            threading.Timer(self.delay, self.blow).start()  # so also inside a commit, or while a command runs
        elif self.steps == self.last:
            self.blow()

    def blow(self):
        if self.last:
            os.kill(os.getpid(), signal.SIGKILL)

    def attach(self):
        def audit(event, details):
            if event in STEPS or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)):
                self.step()

        def connect(*args, plain=sqlite3.connect, **options):
            connection = plain(*args, **options)
            connection.set_trace_callback(
                lambda sql: sql.startswith(("SELECT", "PRAGMA", "--")) or self.step()
            )
            return connection

        sqlite3.connect = connect
        sys.addaudithook(audit)


class Imports:
    """What one process had to import, the next inherits. Importing is most of a short command's cost."""

    def __init__(self):
        self._file = os.memfd_create("imports")

    def find_spec(self, name, *_):
        os.write(self._file, f"{name}\n".encode())

    def catch_up(self):
        if size := os.lseek(self._file, 0, os.SEEK_CUR):
            os.lseek(self._file, 0, os.SEEK_SET)
            for name in os.pread(self._file, size, 0).decode().split():
                with suppress(ImportError):  # it was optional
                    import_module(name)
            gc.freeze()


class Process:
    def __init__(self, user, args, imports, stdin):
        self.user, self.args, self._imports, self._stdin = user, args, imports, stdin
        self.fuse = Fuse.from_buffer(mmap.mmap(-1, ctypes.sizeof(Fuse)))
        self.pid = self.returncode = None

    def start(self):
        self._imports.catch_up()
        self._streams = [os.memfd_create("stream") for _ in range(3)]
        os.pwrite(self._streams[0], self._stdin.encode(), 0)
        self.pid = os.fork()
        if not self.pid:
            try:
                self._become_roost()
            finally:
                os.write(2, traceback.format_exc().encode())
                os._exit(1)
        return self

    def _become_roost(self):
        os.setsid()
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # a campaign that is stopped leaves no daemon
        for number, stream in enumerate(self._streams):
            os.dup2(stream, number)
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        os.chdir(self.user.work)
        os.environ.clear()
        os.environ.update(self.user.env)
        sys.argv = ["roost", *self.args]
        sys.meta_path.insert(0, self._imports)
        self.fuse.attach()
        main()

    def ended(self, *, wait=False):
        if self.returncode is None:
            pid, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
                _, self.stdout, self.stderr = map(_drain, self._streams)
                assert "Traceback" not in self.stderr, self.stderr
        return self.returncode is not None

    def stop(self, number):
        if not self.ended():
            os.kill(self.pid, number)
        self.ended(wait=True)

    @property
    def killed(self):
        return self.returncode == -signal.SIGKILL

    @property
    def shown(self):
        """The whole lines that it printed with `--json`."""
        return [json.loads(line) for line in self.stdout.split("\n")[:-1]]

    def succeeded(self):
        assert self.returncode == 0, f"{self.args} ended with {self.returncode}: {self.said}"
        return self

    @property
    def said(self):
        return self.stdout[-400:] + self.stderr[-400:]


def _drain(stream):
    with open(stream, errors="replace") as file:
        file.seek(0)
        return file.read()


def adopt_orphans():
    """What a killed Roost leaves running becomes this process's, to wait for and to count the time of."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def wait_for_orphans():
    with suppress(ChildProcessError):
        while True:
            os.wait()


def end_descendants():
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for_orphans()
