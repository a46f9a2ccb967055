"""Puts each MEMORY.md in the prompt, and recalls the notes that bear on a message."""

from roost.core.compaction import Compaction
from roost.core.context import Context
from roost.core.plugin import Plugin
from roost.core.session import Session
from roost.features.conversation.memory.places import FACTS, as_fact, folders, note_files
from roost.protocol.errors import ConfigError
from roost.protocol.events import Event, HistoryRewound
from roost.protocol.messages import AssistantMessage
from roost.settings.files import read_text

MAX_PROMPT_BYTES = 25_000
OPENING = "Your memory of earlier sessions. It may be out of date; later lines are newer."


class Memory(Plugin):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._facts: dict[str, bytes] | None = None  # read once, so that an append does not break the cache
        self._just_opened = True
        self._reported: set[str] = set()

    def reread(self) -> None:
        self._facts, self._just_opened = None, False

    def observe(self, event: Event) -> None:
        if event.is_a(Compaction, HistoryRewound):  # the calls that added facts may be gone
            self.reread()

    async def prompt(self, ctx: Context) -> str:
        if self._facts is None:
            self._facts = self._read_facts(ctx)
        # A twentieth of the window, at about four bytes a token. What a short file leaves, a long one gets.
        left = min(ctx.model.info.context_window // 5, MAX_PROMPT_BYTES)
        kept: dict[str, str] = {}
        for scope, facts in sorted(self._facts.items(), key=lambda item: len(item[1])):
            share = left // (len(self._facts) - len(kept))
            if len(facts) > share:
                self._report(
                    ctx, f"The {scope} {FACTS} is over {share:,} bytes; the prompt omits its middle."
                )
            kept[scope] = _fit(facts, share)
            left -= min(len(facts), share)
        blocks = [f'<memory scope="{scope}">\n{kept[scope]}\n</memory>' for scope in self._facts]
        return "\n".join([OPENING, *blocks]) if blocks else ""

    async def turn_start(self, ctx: Context, text: str) -> None:
        if files := [file for folder in folders(self.session).values() for file in note_files(folder)]:
            from roost.features.conversation.memory.notes import read_notes
            from roost.features.conversation.memory.recall import recall

            recall(ctx, text, read_notes(files, lambda problem: self._report(ctx, problem)))

    def _read_facts(self, ctx: Context) -> dict[str, bytes]:
        facts, known = {}, _saved_since_the_prompt(ctx) if self._just_opened else set()
        for scope, folder in folders(self.session).items():
            try:
                lines = (read_text(folder / FACTS) or "").splitlines(keepends=True)
                if text := "".join(line for line in lines if line.strip() not in known).strip():
                    facts[scope] = text.encode()
            except ConfigError as error:
                self._report(ctx, f"Skipped a memory file: {error}")
        return facts

    def _report(self, ctx: Context, problem: str) -> None:
        if problem not in self._reported:
            self._reported.add(problem)
            ctx.notice(problem)


def _saved_since_the_prompt(ctx: Context) -> set[str]:
    """Lines that the model has in its own calls. A resumed prompt goes on without them, and stays cached."""
    if not _may_be_cached(ctx.session):
        return set()
    lines = {
        f"- {as_fact(str(call.arguments.get('content')))}"
        for message in ctx.history.messages
        if isinstance(message, AssistantMessage)
        for call in message.calls
        if call.name == "memory_append"
    }
    return lines - set(ctx.history.prompt.system.splitlines())


def _may_be_cached(session: Session) -> bool:
    """Providers keep a prefix for minutes, and seldom for more than an hour."""
    rows = session.store.database.query(
        "SELECT julianday(ts) > julianday('now', '-1 hour') FROM events "
        "WHERE session_id = ? AND type = 'model.response' ORDER BY seq DESC LIMIT 1",
        session.id,
    )
    return rows == [(1,)]


def _fit(facts: bytes, limit: int) -> str:
    """Keeps the top, where people put what matters, and the end, where the newest facts are."""
    if len(facts) > limit:
        head, tail = facts[: limit // 4], facts[limit // 4 - limit :]
        head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
        facts = head + b"\n[Older lines left out.]\n" + tail
    return facts.decode(errors="ignore")  # a cut may split a character
