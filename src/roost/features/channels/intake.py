"""What comes in: stored first, then handled. Handling it again after a crash still gives one turn."""

import time

import msgspec

from roost.core.host import Host
from roost.features.channels import cards, commands, outbox, pairing, routing
from roost.features.channels.adapter import Adapter, Incoming, Pressed
from roost.features.channels.lanes import log
from roost.features.channels.outbox import Letter
from roost.features.channels.prompts import prompt_for
from roost.protocol.errors import RoostError, StorageError, describe
from roost.store.log import encode
from roost.store.runs import Job
from roost.store.store import Store

REMEMBER_SECONDS = 30 * 86400  # far longer than any service goes on delivering a message
STRANGER_SECONDS = 86400  # shorter, as anybody can add to these
_PRESSES = ""  # their own lane, so that no download holds up an answer
_STRANGERS = "?"  # a lane of keys alone


def take(store: Store, channel: str, item: Incoming | Pressed) -> None:
    """Of a stranger's words, and of talk that is not for the bot, nothing is kept."""
    paired, now = pairing.is_paired(store, channel, item.sender), time.time()
    if not (item.addressed if isinstance(item, Incoming) else paired):
        return
    if isinstance(item, Incoming):
        lane, identity = item.place.chat if paired else _STRANGERS, item.id
    else:
        lane, identity = _PRESSES, f"{item.request_id or item.message_id}:{item.sender}:{item.choice}"
    key = f"{routing.TRIGGER}:{channel}:{item.place.chat}:{identity}"
    with store.database.durably(), store.database.transaction():
        if store.database.query("SELECT 1 FROM channel_messages WHERE key = ?", key):
            return
        if paired or (isinstance(item, Incoming) and pairing.offer_code(store, channel, item)):
            store.database.query(
                "INSERT INTO channel_messages (key, channel, lane, received_at, item) VALUES (?, ?, ?, ?, ?)",
                *(key, channel, lane, now, encode(item).decode() if paired else None),
            )
            sql = "DELETE FROM channel_messages WHERE received_at < ? AND item IS NULL"
            store.database.query(sql, now - REMEMBER_SECONDS)
            if not paired:
                store.database.query(f"{sql} AND lane = ?", now - STRANGER_SECONDS, _STRANGERS)


def open_lanes(store: Store, channel: str) -> list[str]:
    sql = "SELECT DISTINCT lane FROM channel_messages WHERE channel = ? AND item IS NOT NULL"
    return [lane for (lane,) in store.database.query(sql, channel)]


async def handle_next(host: Host, channel: str, adapter: Adapter, lane: str) -> bool:
    store = host.store
    for key, item in store.database.query(
        "SELECT key, item FROM channel_messages "
        "WHERE channel = ? AND lane = ? AND item IS NOT NULL ORDER BY id",
        *(channel, lane),
    ):
        if lane == _PRESSES:
            pressed = msgspec.json.decode(item, type=Pressed)
            if pairing.is_paired(store, channel, pressed.sender) and not cards.press(store, channel, pressed):
                continue
            _close(store, key)
        else:
            message = msgspec.json.decode(item, type=Incoming)
            answer = await _answer(host, channel, adapter, key, message)
            _close(store, key, Letter(channel, message.place, answer) if answer else None)
        return True
    return False


def _close(store: Store, key: str, answer: Letter | None = None) -> None:
    with store.database.transaction():
        if answer:
            outbox.post(store, key, answer)
        store.database.query("UPDATE channel_messages SET item = NULL WHERE key = ?", key)


async def _answer(host: Host, channel: str, adapter: Adapter, key: str, message: Incoming) -> str | None:
    """What to say at once, if the message starts no turn."""
    try:
        return await _act(host, channel, adapter, key, message)
    except StorageError:
        raise
    except Exception as error:
        if not isinstance(error, RoostError):
            log.exception("%s: a message could not be handled.", channel)
        return describe(error)


async def _act(host: Host, channel: str, adapter: Adapter, key: str, message: Incoming) -> str | None:
    store, place = host.store, message.place
    if not pairing.is_paired(store, channel, message.sender):
        return None
    if not (run := store.runs.with_key(key)):
        agent, text = routing.route(host, channel, message)
        if command := commands.command_in(text):
            return commands.obey(host, channel, place, agent, command)
        if (
            text
            and not (message.quoted or message.files)
            and cards.answer_in_words(store, channel, place, text)
        ):
            return None
        prompt = await prompt_for(adapter, host.config.home, message, text)
        if not pairing.is_paired(store, channel, message.sender):  # a download takes time
            return None
        job = Job(
            prompt=prompt.text,
            images=prompt.images,
            untrusted=prompt.untrusted,
            trigger=routing.TRIGGER,
            source=f"{channel}:{message.sender}",
            key=key,
            agent=agent,
            session_id=routing.sessions_in(store, channel, place).get(agent),
            notify=f"{channel}:{place.chat}",
            thread=place.thread,
            reply_to=place.reply_to,
        )
        run = host.submit(job)
    routing.remember(store, channel, place, run)
    return None
