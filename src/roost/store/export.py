"""A session as one document."""

import re

import msgspec

from roost.store.log import encode
from roost.store.store import Store
from roost.store.transcript import Line, transcript


def as_json(store: Store, session_id: str) -> str:
    session = store.sessions.require(session_id)
    document = {
        "session": msgspec.structs.replace(session, status=store.status_of(session)),
        "messages": transcript(store, session_id, tools=True),
        "events": list(store.log.read(session_id)),
    }
    return msgspec.json.format(encode(document).decode()) + "\n"


def as_markdown(store: Store, session_id: str) -> str:
    session = store.sessions.require(session_id)
    parts = [f"# {session.title}", f"{_code(session.id)} in {_code(session.cwd)}, {session.created_at[:10]}"]
    speaker = ""
    for line in transcript(store, session_id, tools=True):
        previous, speaker = speaker, "User" if line.role == "user" else "Assistant"
        if speaker != previous:
            parts.append(f"## {speaker}")
        parts.append(_call(line) if line.role == "tool" else line.text)
    return "\n\n".join(parts) + "\n"


def _call(line: Line) -> str:
    return f"- {_code(f'{line.tool} {line.text}'.strip())}{' (failed)' * line.failed}"


def _code(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, space = "`" * (longest + 1), " " * (longest > 0)
    return f"{fence}{space}{text}{space}{fence}"
