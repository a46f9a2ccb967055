"""Asks the engine's questions on a plain terminal."""

import sys

from roost.frontends.printer import BOLD, GREEN, RED, paint, progress
from roost.frontends.stdin import Stdin
from roost.protocol.events import Question
from roost.protocol.operations import Answer

_DIFF_COLOURS = {"+": GREEN, "-": RED}


async def ask(stdin: Stdin, request_id: str, question: Question) -> Answer:
    """A key picks a choice, and anything after it is a note. An empty line picks the last, safe one."""
    progress(f"\n{question.title}", BOLD)
    is_diff = question.preview.startswith("--- ")
    if not question.title.endswith(question.preview):
        for line in question.preview.rstrip("\n").split("\n"):
            progress(f"  {line}", _DIFF_COLOURS.get(line[:1], "") if is_diff else "")
    if question.reason:
        progress(question.reason)
    for choice in question.choices:
        progress(f"  {choice.key}  {choice.label}", "")
    by_word = {
        word: choice
        for choice in question.choices
        for word in (choice.key, choice.label.split()[0].strip(",:"))
    }
    stdin.discard_typed()
    while True:
        keys = "/".join(choice.key for choice in question.choices)
        print(paint(f"[{keys}] ", BOLD), end="", file=sys.stderr, flush=True)
        word, _, note = (await stdin.line() or "").strip().partition(" ")
        if picked := by_word.get(word.lower().rstrip(",:")) if word else question.choices[-1]:
            return Answer(request_id, picked.id, note.strip())
