"""The routines for a question and for a command. Each returns False if the request does not suit it."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable

from roost.core.context import Context
from roost.features.coaching.desk import Desk, fenced, output_of, shown
from roost.features.coaching.editing import edit
from roost.features.coaching.intent import Intent, words
from roost.features.coaching.survey import Survey
from roost.protocol.messages import AssistantMessage

COMMAND_TRIES = 3
_NAMES_LISTED = 30
_ONE_COMMAND = r'root ::= "```bash\n" [^#\n`] [^\n]* "\n```"'


async def lead(ctx: Context, request: str, intent: Intent) -> bool:
    survey = await asyncio.to_thread(Survey, ctx, request)
    follows_on = any(isinstance(message, AssistantMessage) for message in ctx.history.messages)
    if follows_on and not survey.named and not survey.new_names:
        return False  # "it" and "that" need the conversation, which a routine leaves out
    routine = {"question": _answer, "command": _command, "edit": edit}[intent]
    return await routine(Desk(ctx, request), survey)


async def _answer(desk: Desk, survey: Survey) -> bool:
    if not all(map(survey.fits, survey.named)) or not (texts := await desk.read(survey.relevant(guess=True))):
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


async def _command(desk: Desk, survey: Survey) -> bool:
    spelled_out = re.search(r"(?i)\b(?:run|execute):? `([^`\n]+ [^`\n]+)`", desk.request)
    heads = {} if spelled_out else await desk.read(filter(survey.fits, survey.named[:2]), lines=3)
    names = ", ".join(survey.files[:_NAMES_LISTED]) or "nothing"
    text = f"The current folder holds: {names}\n\n"
    text += shown({f"The start of {path}": head for path, head in heads.items()})
    text += f"{desk.request}\n\nGive me one bash command that does it."
    role, tried, result = "You write short shell commands.", dict[str, str](), None
    for attempt in range(1 if spelled_out else COMMAND_TRIES):
        failures = "".join(
            f"\n\n`{command}` failed with: {output[-200:]}" for command, output in tried.items()
        )
        draft = (
            ""
            if spelled_out
            else await desk.draft(role, text + failures, _ONE_COMMAND, 120, vary=attempt > 0)
        )
        command = spelled_out[1] if spelled_out else fenced(draft)
        if command and command not in tried:
            result = await desk.call("bash", command=command)
            tried[command] = output_of(result)
            if result.error != "business" or desk.steps_left < 2:
                break
    if result is None:
        return False
    command, output = tried.popitem()
    if result.error:
        desk.report(f"`{command}` did not succeed:\n\n{output}")
    elif output == "(no output)":
        desk.report(f"Ran `{command}`, which printed nothing.")
    else:
        ran = shown({f"`{command}` printed": output})
        await desk.answer(f"{ran}{desk.request}\n\nThat was done. Tell me the result, briefly.")
    return True
