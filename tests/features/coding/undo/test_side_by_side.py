"""One folder's checkpoints never wait for another's."""

import asyncio
import threading

import pytest

from roost.features.coding.undo import index, versions
from tests.features.coding.undo.trees import texts
from tests.support.endpoint import call, say


@pytest.mark.parametrize(
    ("owner", "step", "slow"),
    [(index.Index, "compare", "scan"), (versions, "_read", "scan"), (versions.Versions, "put", "undo")],
)
async def test_a_folder_is_worked_in_while_another_is_held_up(
    user, endpoint, open_session, monkeypatch, owner, step, slow
):
    reached, release, real = threading.Event(), threading.Event(), getattr(owner, step)

    def held_up_once(*arguments):
        if not reached.is_set():
            reached.set()
            assert release.wait(60)
        return real(*arguments)

    endpoint.play(call("bash", command="touch notes"), say("ok"))
    await (await open_session()).send()  # a folder around both, which is at rest by now
    around = user.work
    user.work = around / "busy"
    user.write("a", "old")
    first, busy = await open_session(), user.work
    endpoint.play(call("bash", command="rm a"), say("ok"))
    if slow == "undo":
        await first.send()
    monkeypatch.setattr(owner, step, held_up_once)
    work = asyncio.create_task(first.command("/undo") if slow == "undo" else first.send())
    assert await asyncio.to_thread(reached.wait, 60)

    user.work = around / "other"
    user.write("b", "old")
    second = await open_session()
    endpoint.play(call("write_file", path="c", content="1"), call("bash", command="rm b"), say("ok"))
    try:
        await asyncio.wait_for(second.send(), 30)
        await asyncio.wait_for(second.command("/undo"), 30)
        assert texts(user.work) == {"b": "old"} and not work.done()
    finally:
        endpoint.play(say("ok"))
        release.set()
        await work
    if slow == "scan":
        await first.command("/undo")
    assert texts(busy) == {"a": "old"}
