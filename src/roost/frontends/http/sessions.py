"""Routes that list, search, follow and delete sessions."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from roost.core.host import Host
from roost.core.route import Request, Route, ServerEvent, Stream
from roost.frontends.http.feed import following, position
from roost.protocol.errors import NotFound
from roost.store.search import Hit, search
from roost.store.store import Store
from roost.store.transcript import SPEECH_EVENTS

_LOOK_AGAIN_SECONDS = 0.25  # another process cannot wake a reader


class SessionSummary(Struct):
    id: str
    title: str
    created_at: str
    updated_at: str
    msg_count: int
    agent: str
    cwd: str
    status: str


class SessionList(Struct):
    sessions: list[SessionSummary]


class SearchResults(Struct):
    results: list[Hit]


def agent_named(name: str | None) -> str:
    return "" if name is None or name == "default" else name


async def list_sessions(request: Request[None]) -> SessionList:
    """An agent's sessions, or without `agent` those of none, newest first."""
    agent = agent_named(request.query.get("agent"))
    return SessionList(await asyncio.to_thread(_list, request.host.store.home, agent))


def _list(home: Path, agent: str) -> list[SessionSummary]:
    count = (
        f"SELECT count(*) FROM events WHERE session_id = ? AND type IN {SPEECH_EVENTS} "
        "AND parent_agent_id IS NULL AND CASE WHEN json_valid(data) THEN "
        "json_extract(data, '$.message.text') != '' "
        "AND json_extract(data, '$.message.from_harness') IS NOT 1 END"
    )
    with closing(Store(home)) as store:
        return [
            SessionSummary(
                id=row.id,
                title=row.title,
                created_at=row.created_at,
                updated_at=row.updated_at,
                msg_count=store.database.query(count, row.id)[0][0],
                agent=row.agent,
                cwd=row.cwd,
                status=store.status_of(row),
            )
            for row in store.sessions.list(None, agent=agent)
        ]


async def search_sessions(request: Request[None]) -> SearchResults:
    """Up to 20 messages that hold every word of `q`."""
    query, agent = request.query.get("q", ""), agent_named(request.query.get("agent"))
    return SearchResults(await asyncio.to_thread(_search, request.host.store.home, query, agent))


def _search(home: Path, query: str, agent: str) -> list[Hit]:
    with closing(Store(home)) as store:
        return search(store, query, agent=agent)


async def delete_session(request: Request[None]) -> dict[str, str]:
    """Delete a session that is not working."""
    session = request.host.store.sessions.require(request.path["id"])
    if (agent := request.query.get("agent")) and agent_named(agent) != session.agent:
        raise NotFound(f"Agent {agent!r} has no session {session.id}.")
    request.host.store.delete(session.id)
    return {"status": "deleted"}


async def session_events(request: Request[None]) -> Stream:
    """A session's log, from its start or after an event, and then live."""
    session = request.host.store.sessions.require(request.path["id"])
    return Stream(_follow(request.host, session.id, position(request) or 0))


async def _follow(host: Host, session_id: str, after: int) -> AsyncGenerator[ServerEvent, None]:
    with following(host, after, "session_id = ?", session_id) as feed:
        while host.store.sessions.get(session_id):
            for event in feed.read():
                yield ServerEvent(event.type, event, event.seq)
            await feed.wait(_LOOK_AGAIN_SECONDS)


ROUTES = (
    Route("GET", "/sessions", list_sessions, returns=SessionList, query=("agent",)),
    Route("GET", "/sessions/search", search_sessions, returns=SearchResults, query=("q", "agent")),
    Route("DELETE", "/sessions/{id}", delete_session, returns=dict[str, str], query=("agent",)),
    Route("GET", "/sessions/{id}/events", session_events, returns=None, query=("after",), streams=True),
)
