"""Runs one of the system's small programs to its end, with no shell."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from roost.protocol.errors import ToolError

MAX_BYTES = 1 << 20


async def run_utility(
    words: Sequence[str],
    environ: Mapping[str, str],
    *,
    stdin: str = "",
    seconds: float = 10,
    cwd: Path | None = None,
    capture: bool = True,
) -> str:
    """Its output. A program that leaves a child behind needs `capture=False`: the child holds the pipes."""
    name, stream = words[0], PIPE if capture else DEVNULL
    try:
        process = await asyncio.create_subprocess_exec(
            *words, stdin=PIPE, stdout=stream, stderr=stream, env=environ, cwd=cwd, start_new_session=True
        )
    except ValueError as error:
        raise ToolError("validation", f"{name} cannot be given that text: {error}.") from None
    assert process.stdin
    try:
        async with asyncio.timeout(seconds):
            process.stdin.write(stdin.encode(errors="replace"))
            process.stdin.close()
            output, errors = await asyncio.gather(_read(process.stdout), _read(process.stderr))
            code = await process.wait()
    except TimeoutError:
        raise ToolError("transient", f"{name} did not finish in {seconds:g} s.") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            with suppress(TimeoutError):  # waiting lasts for as long as a child holds the pipes
                await asyncio.wait_for(process.wait(), 1)
    if code:
        raise ToolError("business", f"{name} failed: {errors.strip()[:2000] or f'exit code {code}'}")
    return output


async def _read(stream: asyncio.StreamReader | None) -> str:
    """The first `MAX_BYTES`; the rest is dropped."""
    kept = bytearray()
    while stream and (chunk := await stream.read(1 << 16)):
        kept += chunk[: MAX_BYTES - len(kept)]
    return kept.decode(errors="replace")
