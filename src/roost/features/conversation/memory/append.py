import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from roost.core.context import Context
from roost.core.tool import Action
from roost.features.conversation.memory.notes import (
    MAX_NOTE,
    MAX_NOTES,
    NoteType,
    file_name,
    header,
    read_notes,
)
from roost.features.conversation.memory.places import FACTS, as_fact, folders, note_files
from roost.protocol.effects import Effect, Persist
from roost.protocol.errors import ToolError
from roost.protocol.locking import locked
from roost.settings.files import read_text
from roost.workspace.atomic import write_atomically

MAX_FACT = 1000  # characters
MAX_FACTS_BYTES = 256 * 1024


class MemoryAppend(Action, frozen=True):
    """Save something for later sessions. Without a type it is one short fact, in every prompt. With a type
    it is a note, recalled when relevant. The default scope is this agent, else this project.
    """

    content: Annotated[str, Meta(max_length=MAX_NOTE)]
    scope: Literal["global", "project", "agent"] | None = None
    type: NoteType | None = None
    name: Annotated[str, Meta(max_length=100, description="A note's title; an existing note grows")] = ""

    def effects(self, ctx: Context) -> Sequence[Effect]:
        return [Persist("memory")]

    async def preview(self, ctx: Context) -> str:
        return f"To the {self._place(ctx)[0]} memory: {self.name}\n{self.content}"

    async def run(self, ctx: Context) -> str:
        if not _gist(self.content):
            raise ToolError("validation", "The content is empty.")
        scope, folder = self._place(ctx)
        saved = await asyncio.to_thread(self._save, folder)
        return f"Saved to {saved} in the {scope} memory." if saved else f"Already in the {scope} memory."

    def _place(self, ctx: Context) -> tuple[str, Path]:
        places = folders(ctx.session)
        scope = self.scope or ("agent" if "agent" in places else "project")
        if scope not in places:
            raise ToolError("validation", "This session has no named agent. Use the scope project or global.")
        return scope, places[scope]

    def _save(self, folder: Path) -> str | None:
        """The file's name, or None if the content was there already."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(folder / FACTS):
            if self.type or self.name:
                return _add_note(folder, self.type or "project", self.name, self.content.strip())
            return _add_fact(folder / FACTS, as_fact(self.content))


def _add_fact(path: Path, fact: str) -> str | None:
    if len(fact) > MAX_FACT:
        raise ToolError("validation", f"A fact has at most {MAX_FACT} characters. Shorten it or give a type.")
    text = read_text(path) or ""
    if _holds(text, fact):
        return None
    if len((text + fact).encode()) > MAX_FACTS_BYTES:
        raise ToolError("business", f"{path} is full. Ask the user to shorten it.")
    _append(path, f"- {fact}\n")
    return path.name


def _add_note(folder: Path, kind: NoteType, name: str, content: str) -> str | None:
    notes = read_notes(note_files(folder), lambda _: None)  # the turn has reported the unreadable ones
    if any(_holds(note.body, content) for note in notes):
        return None
    name = name.strip() or " ".join(content.split()[:6])[:60]
    path = folder / file_name(kind, name)
    if not read_text(path):
        if len(notes) >= MAX_NOTES:
            raise ToolError("business", f"{folder} holds {MAX_NOTES} notes. Ask the user to delete some.")
        _append(path, f"{header(kind, name, content)}{content}\n")
    elif any(note.path == path and len(f"{note.body}\n\n{content}") > MAX_NOTE for note in notes):
        raise ToolError("business", f"The note {name!r} is full. Use another name.")
    else:
        _append(path, f"\n{content}\n")
    return path.name


def _holds(text: str, content: str) -> bool:
    """Whether `content` stands in `text` as whole lines."""
    return f"\n{_gist(content)}\n" in f"\n{_gist(text)}\n"


def _gist(text: str) -> str:
    lines = (" ".join(line.casefold().split()) for line in text.splitlines())
    return "\n".join(line.removeprefix("- ").removeprefix("* ").rstrip(".。") for line in lines if line)


def _append(path: Path, text: str) -> None:
    """Keeps the bytes that a person saved, and follows their line ends."""
    old = path.read_bytes() if path.exists() else b""
    new = (b"\n" if old and not old.endswith(b"\n") else b"") + text.encode()
    write_atomically(path, old + (new.replace(b"\n", b"\r\n") if b"\r\n" in old else new))
