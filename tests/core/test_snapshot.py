"""A session opens the same from a snapshot as from its whole log."""

import os
import runpy
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.core import journal as journals
from roost.core import snapshot
from roost.core.compaction import Compaction
from roost.core.history import Prompt
from roost.core.journal import Journal
from roost.core.omission import Omission
from roost.protocol.events import (
    ApprovalRequested,
    ApprovalResolved,
    HistoryRewound,
    MessageAdded,
    ModelResponse,
    Outcome,
    StateSet,
    TextDelta,
    ToolCompleted,
    ToolStarted,
    TurnStarted,
)
from roost.protocol.messages import (
    AssistantMessage,
    Image,
    Thinking,
    ToolCall,
    ToolResult,
    ToolSpec,
    Usage,
    UserMessage,
)
from roost.store.store import Store
from tests.support.endpoint import call, say

TOOL = ToolSpec("t", "é", {"z": 1, "a": [1.0, None]})
IDS = st.sampled_from("ab")
VALUES = st.sampled_from([None, 1, 1.0, 2**70, "é", {"z": [True], "a": {}}])


def reply(ids, value):
    made = tuple(ToolCall(id, "t", {"z": value, "a": 0}) for id in ids)
    message = AssistantMessage("text", made, (Thinking("hm", {"signature": "s"}),))
    return ModelResponse("m", "step", Usage(500, 1), 0, 0, message)


def completed(id):
    result = ToolResult(id, "t", "x" * 500, (Image("image/png", "AA=="),), tools=(TOOL,))
    return ToolCompleted(id, "t", "", 0, "", result)


KINDS = st.sampled_from(["images", "results", "summary", "trim", "message", "reset"])
PAYLOADS = st.one_of(
    st.sampled_from([TurnStarted("go"), TurnStarted(""), MessageAdded(UserMessage("said")), TextDelta("d")]),
    st.sampled_from([Prompt("role", (TOOL,)), Omission("images", ""), HistoryRewound(1), Outcome("stop")]),
    st.sampled_from([ApprovalRequested("May I?", (), request_id="r"), ApprovalResolved("r", "allow")]),
    st.builds(reply, st.lists(IDS, unique=True), VALUES),
    st.builds(ToolStarted, IDS, st.just("t"), st.just(""), st.just({})),
    st.builds(completed, IDS),
    st.builds(StateSet, IDS, VALUES),
    st.builds(Compaction, KINDS, st.integers(0, 8), st.just((0,)), st.just("summary")),
)
# `unseen`: another process writes it, and this one has not caught up by its own next write.
WRITERS = st.sampled_from(["own"] * 6 + ["reopened", "child", "unseen"])


@pytest.fixture(autouse=True, scope="module")
def eager():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journals, "SNAPSHOT_AFTER", 2)
        yield


def opened(store, session):
    journal = Journal(store.log, session)
    journal.catch_up()
    return journal


def fold(journal):
    return journal.histories["main"], repr(journal.histories["main"].messages), repr(journal.state)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with closing(Store(tmp_path_factory.mktemp("home"))) as store:
        yield store


@settings(max_examples=150)
@given(st.lists(st.tuples(WRITERS, PAYLOADS), min_size=8, max_size=30))
def test_a_snapshot_and_the_events_since_fold_like_the_whole_log(store, entries):
    session = store.sessions.create(Path())
    live, whole = opened(store, session), True
    for writer, payload in entries:
        if writer == "reopened":
            live, whole = opened(store, session), True
        if writer == "unseen":
            store.log.write(payload, session)
            whole = False
        elif writer != "child":
            live.write(payload, "main", None, "a")
        elif not isinstance(payload, StateSet | HistoryRewound):  # only the session writes these
            live.write(payload, "child", "main")
    resumed = fold(opened(store, session))
    store.database.query("DELETE FROM snapshots")
    assert resumed == fold(opened(store, session))
    assert resumed == fold(live) or not whole


@pytest.fixture
async def saved(session, endpoint):
    endpoint.play(call("list_files"), say("first answer"), say("ok"))
    await session.send("first question")
    return session.ctx.session


async def test_a_resumed_session_reads_only_the_events_since_its_snapshot(saved, open_session, monkeypatch):
    folded, apply = [], Journal._apply
    monkeypatch.setattr(
        Journal, "_apply", lambda self, event: folded.append(event.type) or apply(self, event)
    )
    resumed = await open_session(session=saved.id)
    assert resumed.ctx.history == saved.journal.histories["main"]
    assert folded == ["notice"]


@pytest.mark.parametrize(
    "damage",
    ["data = CAST(replace(data, 'first', 'wrong') AS BLOB)", "data = 'text'", "checksum = 'x'", None],
)
async def test_a_damaged_snapshot_or_another_versions_is_replaced(
    saved, open_session, endpoint, monkeypatch, damage
):
    database = saved.store.database
    if damage:
        database.query(f"UPDATE snapshots SET {damage}")
    else:
        monkeypatch.setattr(snapshot, "__version__", "99")
    assert snapshot.load(database, saved.id) is None
    await (await open_session(session=saved.id)).send()
    assert "first question" in endpoint.last.text and "first answer" in endpoint.last.text
    assert snapshot.load(database, saved.id)


async def test_a_log_with_a_damaged_event_gets_none_so_that_a_repair_counts(saved, open_session):
    saved.store.database.query("DELETE FROM snapshots")
    saved.store.database.query("UPDATE events SET data = '{}' WHERE type = 'tool.started'")
    await (await open_session(session=saved.id)).send()
    assert snapshot.load(saved.store.database, saved.id) is None


async def test_one_that_reaches_past_the_log_is_ignored(saved):
    saved.store.database.query("DELETE FROM events WHERE type = 'turn.finished'")
    assert snapshot.load(saved.store.database, saved.id) is None


async def test_it_is_erased_with_its_session(saved, user):
    assert snapshot.load(saved.store.database, saved.id)
    saved.store.delete(saved.id)
    assert not any(b"first answer" in file.read_bytes() for file in user.home.glob("roost.db*"))


@pytest.mark.parametrize(
    "module", ["core/history.py", "core/compaction.py", "core/journal.py", "protocol/messages.py"]
)
def test_an_update_that_keeps_the_version_number_reads_the_whole_log(store, monkeypatch, module):
    session = store.sessions.create(Path())
    live = opened(store, session)
    for payload in (TurnStarted("go"), Outcome("stop")):
        live.write(payload)
    source = Path(snapshot.__file__).parents[1] / module
    real = os.stat

    def restarted():
        return runpy.run_path(snapshot.__file__)["load"](store.database, session)

    assert restarted()
    monkeypatch.setattr(
        os, "stat", lambda path, **how: real(__file__ if path == str(source) else path, **how)
    )
    assert restarted() is None
    assert snapshot.load(store.database, session)  # this process still runs the old code
