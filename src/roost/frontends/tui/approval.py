"""A question from the engine, and how keys become its answer."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from roost.frontends.tui.dialog import Dialog
from roost.frontends.tui.view.cards import card
from roost.protocol.events import TYPED, Choice, Question
from roost.protocol.operations import Answer

# A key answers only if no other follows so soon; otherwise "add a test" would mean "always".
_WORD_GAP = 0.35


class Approval(Dialog):
    def __init__(self, request_id: str, question: Question, submit: Callable[[Answer], None]) -> None:
        self.request_id = request_id
        self.selected = len(question.choices) - 1
        self._question = question
        self._submit = submit
        self._typed = ""
        self._countdown: asyncio.TimerHandle | None = None

    @property
    def hint(self) -> str:
        if self._question.free_text:
            return "Type an answer, or ↑↓, then Enter · Esc skips"
        return "Press a key, or ↑↓ and Enter · Esc refuses · or type what to do instead"

    def overflow(self, width: int, height: int) -> str:
        """The whole card if it is too tall for the live area, so that it can go to the scrollback."""
        whole = card(self._question, width).rstrip("\n")
        if whole.count("\n") < height:
            return ""
        self._question = replace(self._question, preview="", args=None, title=self._question.title[:width])
        return whole + "\n"

    def render(self, width: int, height: int) -> str:
        return card(self._question, width, self.selected)

    def move(self, by: int) -> None:
        self.selected = (self.selected + by) % len(self._question.choices)

    def typed(self, text: str) -> None:
        if self._countdown:
            self._countdown.cancel()
        first_key, self._typed = len(text) == 1 and not self._typed, text  # not a note being erased
        if choice := self._named(text):
            self.selected = self._question.choices.index(choice)
            if first_key and not self._question.free_text:
                self._countdown = asyncio.get_running_loop().call_later(_WORD_GAP, self._answer, choice.id)
        else:
            self.selected = len(self._question.choices) - 1

    def accept(self, text: str) -> None:
        text, choices = text.strip(), self._question.choices
        word, _, rest = text.partition(" ")
        if not text or self._named(text):
            self._answer(choices[self.selected].id)
        elif self._question.free_text:
            self._answer(TYPED, text)
        else:
            self._answer(choices[-1].id, rest.strip() if word == choices[-1].key else text)

    def dismiss(self) -> None:
        self._answer(self._question.choices[-1].id)

    def _named(self, text: str) -> Choice | None:
        """The choice whose key this is, or "yes" or "no" spelt out."""
        word = text.strip().lower()
        key = word[0] if word in ("yes", "no") else word
        return next((choice for choice in self._question.choices if key and choice.key == key), None)

    def _answer(self, choice: str, note: str = "") -> None:
        if self._countdown:
            self._countdown.cancel()
        self._submit(Answer(self.request_id, choice, note))
