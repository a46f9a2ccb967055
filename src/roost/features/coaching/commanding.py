"""The routine for work that one shell command does."""

import re

from roost.core.request import steps_left
from roost.features.coaching.desk import Desk, fenced, output_of, shown
from roost.features.coaching.survey import Survey
from roost.protocol.messages import ToolResult

TRIES = 3
_ROLE = "You write short shell commands. You use relative paths."
_ONE_COMMAND = r'root ::= "```bash\n" [^#\n`] [^\n]* "\n```"'
_TOKENS = 120


async def run_command(desk: Desk, survey: Survey) -> bool:
    if spelled_out := re.search(r"(?i)\b(?:run|execute):? `([^`\n]+ [^`\n]+)`", desk.request):
        tried = {spelled_out[1]: await desk.call("bash", command=spelled_out[1])}
    elif not (tried := await _try_drafts(desk, survey)):
        return False
    command, result = tried.popitem()
    output = output_of(result)
    if result.error:
        desk.report(f"`{command}` did not succeed:\n\n{output}")
    elif output == "(no output)":
        desk.report(f"Ran `{command}`, which printed nothing.")
    else:
        ran = shown({f"`{command}` printed": output})
        await desk.answer(f"{ran}{desk.request}\n\nThat was done. Tell me the result, briefly.")
    return True


async def _try_drafts(desk: Desk, survey: Survey) -> dict[str, ToolResult]:
    """Until one works or is refused."""
    heads = await desk.read(filter(survey.fits, survey.named[:2]), lines=3)
    text = survey.listing + shown({f"The start of {path}": head for path, head in heads.items()})
    text += f"{desk.request}\n\nGive me one bash command that does it."
    tried: dict[str, ToolResult] = {}
    for attempt in range(TRIES):
        command = fenced(await desk.draft(_ROLE, text, _ONE_COMMAND, _TOKENS, vary=attempt > 1))
        if command and command not in tried:
            result = tried[command] = await desk.call("bash", command=command)
            if result.error != "business" or steps_left(desk.ctx) < 2:
                break
            text += f"\n\n`{command}` failed with: {_explained(output_of(result))}\nGive me a better one."
    return tried


def _explained(output: str) -> str:
    missing = re.search(r"(?i)no such file or directory|not a directory", output)
    return output[-200:] + ("\nA folder must be made with mkdir -p before it is used." if missing else "")
