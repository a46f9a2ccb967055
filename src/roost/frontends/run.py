"""One turn, for a person or a script."""

import asyncio

from roost.frontends.plain import EXIT_CODES, PlainDoor
from roost.frontends.printer import progress
from roost.frontends.stdin import Stdin
from roost.protocol.errors import UsageError
from roost.protocol.operations import Send
from roost.settings.config import Config
from roost.settings.options import Options

PIPE_PATIENCE = 3.0


async def run_once(door: PlainDoor, config: Config, options: Options, message: Send, delay: float) -> int:
    async def turn() -> int:
        async with door.open(config, options) as conversation:
            await asyncio.sleep(delay)
            outcome = await conversation.send(message)
        return EXIT_CODES[outcome.finish_reason]

    return await door.run(turn())


async def with_piped_input(stdin: Stdin, prompt: str) -> str:
    piped = ""
    if prompt == "-":
        prompt, (piped, _) = "", await stdin.everything(None)
    elif not stdin.is_terminal:
        piped, ended = await stdin.everything(PIPE_PATIENCE)
        if not ended:
            progress(f"No input for {PIPE_PATIENCE:.0f} s; going on. Give - as the prompt to wait for it.")
    if "\0" in piped:
        raise UsageError(
            "The piped input is not text. Name the file in the prompt, or use --attach for an image."
        )
    text = "\n\n".join(part for part in (prompt, piped.rstrip()) if part.strip())
    if not text:
        raise UsageError('The prompt is empty. Try: roost run "what does this project do?"')
    return text
