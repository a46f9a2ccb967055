"""A notification on the owner's desktop."""

import asyncio
import sys
from collections.abc import Mapping
from contextlib import suppress
from html import escape
from subprocess import DEVNULL

SECONDS = 5
_SCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def command(title: str, text: str, platform: str = sys.platform) -> list[str]:
    """The words are arguments, never part of a script."""
    if platform == "darwin":
        return ["osascript", *(word for line in _SCRIPT for word in ("-e", line)), "--", title, text]
    # notify-send reads backslash escapes in the body, and desktops read markup there.
    body = escape(text, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=Roost", "--", title, body]


async def notify(title: str, text: str, environ: Mapping[str, str]) -> bool:
    """Whether the desktop took it. Having no desktop is no error."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command(title, text), stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, env=environ
        )
    except (OSError, ValueError):
        return False
    try:
        return await asyncio.wait_for(process.wait(), SECONDS) == 0
    except TimeoutError:
        return False
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
