"""What a scenario works with: a fresh user, seeded chance, and commands that may be killed."""

import math
import random
import socket
import sqlite3
import sys
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.crashes.process import Imports, Process, wait_for_orphans
from tests.support.user import User, until

PATIENCE = 120  # seconds; only a hang takes this long
STREAK = 12  # then the work is left alone once, in case it takes more steps than were counted
DELAYS = (0, 0, 0.001, 0.01)  # the most seconds from the chosen step to the kill
DOUBT = "perhaps changed after the crash; left as it is"


class Bench:
    """What one worker keeps from trial to trial."""

    def __init__(self, endpoint):
        self.endpoint, self.imports = endpoint, Imports()
        self.lengths = {}  # the steps that each kind of work takes
        self.streaks = Counter()  # its kills in a row
        self.reserved = socket.socket()  # bound but not listening, so that only the daemon can have the port
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))


class Trial(User):
    def __init__(self, root, bench, seed, kills, points=None):
        """It makes at most `kills`. With `points`, it replays an earlier trial."""
        super().__init__(root, bench.endpoint)
        self.env["PYTHONPATH"] = str(Path(sys.modules["roost"].__file__).parents[1])
        self.endpoint, self.port = bench.endpoint, bench.reserved.getsockname()[1]
        self.chance, self._aims = random.Random(seed), random.Random(f"{seed} aims")
        self._bench, self._kills, self._replayed = bench, kills, points
        self.landed, self.points = Counter(), []
        self.endpoint.requests.clear()
        self.endpoint.faults.clear()

    def process(self, *args, stdin=""):
        self.processes.append(Process(self, args, self._bench.imports, stdin))
        return self.processes[-1]

    def daemon(self):
        return self.process("daemon", "start", "--quiet", "--port", str(self.port))

    def run(self, *args, code=0):
        """A command that is left alone. `code=None` accepts any exit code."""
        process = self.process(*args).start()
        process.ended(wait=True)
        return process if code is None else process.succeeded()

    def settle_doubts(self, undo):
        """An undo may stop at a file written as a crash's commands ended. The user knows it is not theirs."""
        reasons = {each["reason"] for result in undo.shown for each in result.get("conflicts", ())}
        return self.run("undo", "--force", "--json") if undo.returncode == 1 and reasons == {DOUBT} else undo

    def move(self, action):
        """An undo or redo that is left alone."""
        self.settle_doubts(self.run(action, "--json", code=None)).succeeded()

    def attempt(self, work, *args, stdin="", within=1):
        """A command that is killed, unless it ends first."""
        with self.aiming(work, self.process(*args, stdin=stdin), within) as process:
            process.start().ended(wait=True)
        self.settle()
        return process

    @contextmanager
    def aiming(self, work, process, within=1):
        """Kills it `within` that share of the block's work. The first time, it only counts the steps."""
        fuse, lengths, begun = process.fuse, self._bench.lengths, process.fuse.steps
        step, delay, streaks = 0, 0, self._bench.streaks
        if self._replayed:
            step, delay = self._replayed.pop(0)
        elif self.may_kill and self._replayed is None and streaks[work] < STREAK:
            step = math.ceil(self._aims.random() * within * lengths.get(work, 0))
            delay = round(self._aims.choice(DELAYS) * self._aims.random(), 5)
        self.points.append((step, delay))
        fuse.delay, fuse.last = delay, step and begun + step
        yield process
        fuse.last = 0
        streaks[work] = streaks[work] + 1 if process.ended() and process.killed else 0
        if not process.killed:
            lengths[work] = max(lengths.get(work, 0), fuse.steps - begun)

    @property
    def may_kill(self):
        return self.landed.total() < self._kills

    def count(self, victim, place):
        self.landed[f"{victim}: {place}"] += 1

    def watch(self, daemon, condition):
        """Waits for the condition. False if the daemon was killed first."""
        until(lambda: daemon.ended() or condition(), PATIENCE)
        assert not daemon.ended() or daemon.killed, f"the daemon ended by itself: {daemon.said}"
        return not daemon.killed

    def settle(self):
        """Lets a killed Roost's watchdogs finish, as they do before a person can type the next command."""
        if all(process.ended() for process in self.processes if process.pid):
            wait_for_orphans()

    def query(self, sql, *values):
        """Read-only, so that recovering the database is left to Roost."""
        with closing(
            sqlite3.connect(f"{(self.home / 'roost.db').as_uri()}?mode=ro", PATIENCE, uri=True)
        ) as db:
            return db.execute(sql, values).fetchall()

    def check(self):
        self.settle()
        assert not self.endpoint.faults, f"an invalid history was sent: {self.endpoint.faults}"
        assert self.query("PRAGMA integrity_check") == [("ok",)], "the database is damaged"


def differences(found, expected):
    return sorted(name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name))


def assert_same(found, expected, complaint):
    assert found == expected, f"{complaint}: {differences(found, expected)}"
