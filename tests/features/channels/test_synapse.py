"""Matrix against a real homeserver: first the adapter alone, then the whole of Roost."""

import os
from urllib.parse import quote

import pytest

from roost.features.channels.adapter import Card, ChannelError, Place, Pressed
from roost.features.channels.adapters import matrix
from roost.features.channels.adapters.matrix import Matrix
from roost.protocol.events import Choice
from tests.features.channels.running import Recorder, receiving, reply
from tests.support.host import eventually
from tests.support.synapse import INSTALLED, Synapse

CARD = Card("r1", "rm <b> @room", (Choice("allow", "y", "once"), Choice("deny", "n", "no")))


@pytest.fixture(scope="module")
def synapse(tmp_path_factory):
    if not INSTALLED.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Run `make .synapse/installed` first.")
    server = Synapse(tmp_path_factory.mktemp("synapse"))
    try:
        server.wait_until_up()
        yield server
    finally:
        server.close()


@pytest.fixture
def owner(synapse):
    return synapse.register("owner")


@pytest.fixture
def roost(synapse):
    return synapse.register("roost")


@pytest.fixture
async def bot(synapse, roost):
    adapter = Matrix({"url": synapse.url, "token": roost.token})
    yield adapter
    await adapter.close()


@pytest.fixture
async def sink(bot):
    async with receiving(bot, recorder := Recorder()):
        yield recorder


async def test_a_message_that_follows_the_invitation_is_answered_once(owner, roost, bot, sink):
    room = owner.make_room()
    owner.say(room, "before the invitation")
    owner.call("POST", f"rooms/{quote(room)}/invite", {"user_id": roost.id})
    owner.say(room, "检查 prod")
    owner.say(room, "a.bin", msgtype="m.file", url=owner.upload(b"\0\1\2"))
    text, file = await sink.next(), await sink.next()
    assert (text.text, text.sender, text.sender_name, text.group) == ("检查 prod", owner.id, "Owner", False)
    assert await bot.download(file.files[0], 3) == b"\0\1\2"
    with pytest.raises(ChannelError, match="larger"):
        await bot.download(file.files[0], 2)
    await bot.working(text.place, None)
    for _ in range(2):
        await reply(bot, text.place, "**fine**")
    [answer] = owner.read(room, roost)
    assert (answer["content"]["body"], answer["content"]["formatted_body"]) == ("fine", "<b>fine</b>")


async def test_a_group_gets_a_thread_with_a_card_and_no_ping(synapse, owner, roost, bot, sink):
    other = synapse.register("other")
    # Everyone may notify the whole room here, so that only the message itself holds the ping back.
    room = owner.make_room(roost, other, power_level_content_override={"notifications": {"room": 0}})
    other.join(room)
    other.say(room, "chatter")
    said = owner.say(room, "Roost: deploy", roost)
    chatter, item = await sink.next(), await sink.next()
    assert (chatter.addressed, item.addressed, item.text) == (False, True, "deploy")
    card = await bot.ask(item.place, CARD, "card")
    assert [event["content"]["m.relates_to"]["key"] for event in owner.read(room, roost, "m.reaction")] == [
        "👍",
        "👎",
    ]
    owner.react(room, card, "👍\ufe0f")
    assert await sink.next() == Pressed(
        place=Place(room, said), sender=owner.id, choice="allow", message_id=card
    )
    await bot.settle(item.place, card, CARD, "Allowed")
    await reply(bot, item.place, f"@room {other.id} Other")
    thread = owner.call("GET", f"rooms/{quote(room)}/event/{quote(said)}")["unsigned"]["m.relations"]
    assert thread["m.thread"]["count"] == 2
    ping = owner.say(room, "@room", **{"m.mentions": {"room": True}})
    highlights = await eventually(lambda: other.call("GET", "notifications?only=highlight")["notifications"])
    assert [highlight["event"]["event_id"] for highlight in highlights] == [ping]


async def test_more_than_one_sync_holds_is_caught_up_in_order(owner, roost, bot, monkeypatch):
    monkeypatch.setitem(matrix._TIMELINE, "limit", 2)
    room = owner.make_room(roost)
    owner.say(room, "from before the first start")
    async with receiving(bot, first := Recorder()):
        pass
    for number in range(7):
        owner.say(room, str(number))
    async with receiving(bot, sink := Recorder(first.cursor)):
        assert [(await sink.next()).text for _ in range(7)] == list("0123456")


async def test_the_largest_pieces_fit_and_the_rate_limit_says_how_long_to_wait(owner, roost, bot, sink):
    room = owner.make_room(roost)
    await eventually(lambda: roost.id in owner.members(room))
    full, _, *_ = bot.render('中文😀"\\<&\n' * 1000)
    with pytest.raises(ChannelError, match="429") as caught:
        for number in range(100):
            await bot.send(Place(room), full, str(number))
    assert caught.value.retryable and 0 < caught.value.retry_after <= 5
    assert len(owner.read(room, roost)) > 1


async def test_an_encrypted_room_is_told_so_and_gets_no_reply(owner, roost, bot, sink):
    encryption = {"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}
    room = owner.make_room(roost, initial_state=[encryption])
    owner.put(room, "m.room.encrypted", {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "AAAA"})
    await eventually(lambda: owner.read(room, roost))
    with pytest.raises(ChannelError, match="encrypted"):
        await reply(bot, Place(room), "a secret")
    assert [event["content"]["body"] for event in owner.read(room, roost)] == [matrix.ENCRYPTED]
