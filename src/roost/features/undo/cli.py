"""What `roost undo` and `roost redo` share."""

import asyncio
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Coroutine
from contextlib import closing
from pathlib import Path

import msgspec

from roost.console.common import config_from
from roost.console.text import one_line
from roost.features.undo.restore import Restored
from roost.features.undo.timeline import NothingToDo, Timeline, owned_timeline
from roost.store.sessions import SessionRow
from roost.store.store import Store

_SESSIONS_SEARCHED = 50


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--session", metavar="ID|N", help="instead of the latest one that changed files")


def run_on_session(args: Namespace, step: Callable[[Timeline], Coroutine[None, None, Restored]]) -> int:
    config = config_from(args)
    with closing(Store(config.home)) as store:
        session = (
            store.sessions.find(args.session, config.cwd)
            if args.session
            else _latest(store, config.cwd, args.agent)
        )
        with owned_timeline(config.home, store, session.id) as timeline:
            result = asyncio.run(step(timeline))
    if args.json:
        print(msgspec.json.encode({"session_id": session.id, **msgspec.to_builtins(result)}).decode())
    else:
        print(f"Session {session.id}: {one_line(session.title)}\n{result.text()}")
    return 0


def _latest(store: Store, cwd: Path, agent: str | None) -> SessionRow:
    """A question asked since does not hide the work. But repeating undo never runs on into older sessions."""
    for session in store.sessions.list(cwd, _SESSIONS_SEARCHED, agent=agent):
        if session.origin == "person" and _may_have_changed_files(store, session):
            return session
    raise NothingToDo("No recent session in this folder changed files. Name one with --session.")


def _may_have_changed_files(store: Store, session: SessionRow) -> bool:
    unrecorded = False
    for event in store.log.read(session.id):
        if event.type == "files.changed" or (unrecorded and event.type == "turn.started"):
            return True
        if event.type in ("checkpoint.started", "turn.finished"):
            unrecorded = event.type == "checkpoint.started"
    return unrecorded
