"""Tells who changed a file, by comparing its time with the times of the agents' tool calls.

The system does not say who wrote. A run's `files` cannot either: they leave out what git ignores and what
a command wrote outside the workspace, and take in a person's edits.
"""

import math
import os
import time

from msgspec import Struct

from roost.protocol.events import Event
from roost.protocol.messages import Json
from roost.store.runs import Run
from roost.store.store import Store

_CLOCK_LAG = 0.011  # file times come from a clock that can be a kernel tick behind
_REPORT_LAG = 1.5  # how long ago a deletion, which leaves no time, may have happened
_KEPT_SECONDS = 60
_WRITES_ITS_PATH = ("write_file", "edit_file")
_WRITES_NOTHING = ("agent", "ask_user", "skill", "todo_write", "tool_search", "web_fetch", "web_search")


class Call(Struct):
    agent: str
    session_id: str
    chain: int
    path: str | None  # None: it may write anywhere
    start: float
    end: float = math.inf


class Authors:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._calls: dict[tuple[str, str | None], Call] = {}  # by session and span
        self._reading: set[tuple[str, str | None]] = set()
        self._chains: dict[str, int] = {}  # by session

    def expect(self, run: Run, chain: int) -> None:
        """Note that this run is number `chain` in a row of runs that woke each other."""
        self._chains[run.session_id or ""] = chain

    def observe(self, event: Event) -> None:
        key, now = (event.session_id, event.span_id), time.time()
        match event.type:
            case "permission.decision" if _only_reads(event.data):
                self._reading.add(key)
            case "tool.started" if key not in self._reading and event.data["tool"] not in _WRITES_NOTHING:
                self._begin(event, now)
            case "tool.completed" | "tool.failed":
                self._reading.discard(key)
                if call := self._calls.get(key):
                    call.end = now
            case "run.finished":
                self._chains.pop(event.session_id, None)
                for call in self._calls.values():
                    if call.session_id == event.session_id:
                        call.end = min(call.end, now)

    def chain_behind(self, path: str, agent: str) -> int | None:
        """How many runs in a row led to this change: 0 for a person's, and None if it is `agent`'s own."""
        try:
            earliest = latest = os.lstat(path).st_ctime
        except OSError:
            latest = time.time()
            earliest = latest - _REPORT_LAG
        calls = [
            call
            for call in self._calls.values()
            if call.start - _CLOCK_LAG <= latest and earliest <= call.end and call.path in (None, path)
        ]
        calls = [call for call in calls if call.path] or calls
        if any(call.agent == agent for call in calls):
            return None
        return max((call.chain for call in calls), default=0)

    def _begin(self, event: Event, now: float) -> None:
        self._calls = {key: call for key, call in self._calls.items() if call.end > now - _KEPT_SECONDS}
        session, path = self._store.sessions.require(event.session_id), None
        if event.data["tool"] in _WRITES_ITS_PATH and (named := event.data["args"].get("path")):
            path = os.path.realpath(os.path.join(session.cwd, os.path.expanduser(str(named))))
        chain = self._chains.get(session.id, 1)
        self._calls[session.id, event.span_id] = Call(session.agent, session.id, chain, path, now)


def _only_reads(decision: Json) -> bool:
    kinds = {effect["type"] for effect in decision["effects"]}
    return kinds == {"read"} or decision["reason_code"] == "readonly_command"
