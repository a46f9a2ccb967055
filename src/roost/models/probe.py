"""One small request, to prove that a model answers."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing

from roost.core.model import Request
from roost.models.routes import Route
from roost.models.selection import open_route
from roost.protocol.errors import ModelError
from roost.protocol.messages import UserMessage
from roost.settings.config import Config

_SECONDS = 90
_REQUEST = Request("This is a connection test.", [UserMessage("Reply with the word OK.")], max_tokens=256)


async def probe(config: Config, route: Route, report: Callable[[str], None] | None = None) -> str:
    """The id of the model that answered. No retry and no fallback, since either would hide a fault."""
    model = await open_route(config, route, report)
    try:
        async with asyncio.timeout(_SECONDS), aclosing(model.stream(_REQUEST)) as chunks:
            async for _ in chunks:
                pass
    except TimeoutError:
        raise ModelError(f"{model.info.id} did not answer within {_SECONDS} seconds.") from None
    except ModelError as error:
        raise ModelError(f"{model.info.id}: {error}") from None
    finally:
        await model.close()
    return model.info.id
