"""The routine for a question: the files, then the question, and no tools."""

import re
from collections import Counter
from collections.abc import Iterable

from roost.features.coaching.desk import Desk, shown
from roost.features.coaching.intent import words
from roost.features.coaching.survey import Survey


async def answer(desk: Desk, survey: Survey) -> bool:
    if not (texts := await desk.read(survey.relevant(guess=True))):
        return False
    line = _closest_line(desk.request, texts.values())
    hint = f"Note this line: {line}\n\n" if line else ""
    await desk.answer(f"{shown(texts)}{hint}{desk.request}\n\nAnswer briefly.")
    return True


def _closest_line(question: str, texts: Iterable[str]) -> str:
    """The one line, if there is one, that shares more of the question's words than any other."""
    wanted = words(re.sub(r"\S+\.\w+|\S+/", "", question))
    shared = Counter({line: len(words(line) & wanted) for text in texts for line in text.splitlines()})
    match shared.most_common(2):
        case [(line, most), (_, fewer)] if most > max(fewer, 1):
            return line.strip()
    return ""
