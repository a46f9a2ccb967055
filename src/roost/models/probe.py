"""One small request, to prove that a model answers."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from msgspec.structs import replace

from roost.core.model import Request, Retry
from roost.models.selection import open_model
from roost.protocol.errors import ModelError
from roost.protocol.messages import UserMessage
from roost.settings.config import Config

_SECONDS = 90
_REQUEST = Request("This is a connection test.", [UserMessage("Reply with the word OK.")], max_tokens=256)


async def probe(config: Config, ref: str | None = None, report: Callable[[str], None] | None = None) -> str:
    """The id of the model that answered. No retry and no fallback, since either would hide a fault."""
    alone = replace(config, settings=replace(config.settings, fallback=()))
    model = await open_model(alone, ref, report=report)
    try:
        async with asyncio.timeout(_SECONDS), aclosing(model.stream(_REQUEST)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Retry):
                    raise ModelError(chunk.error)
    except TimeoutError:
        raise ModelError(f"{model.info.id} did not answer within {_SECONDS} seconds.") from None
    finally:
        await model.close()
    return model.info.id
