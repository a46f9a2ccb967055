"""A fallback that is opened when it is first needed, since opening it may load gigabytes of weights."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing

from roost.core.model import Chunk, Model, ModelInfo, Request
from roost.protocol.errors import ConfigError, ModelError
from roost.settings.schema import Price


class Deferred:
    def __init__(self, id: str, opener: Callable[[], Awaitable[Model]]) -> None:
        self._id = id
        self._opener = opener
        self._model: Model | None = None
        self._opening = asyncio.Lock()

    @property
    def info(self) -> ModelInfo:
        return self._model.info if self._model else ModelInfo(self._id, context_window=0)

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        async with aclosing((await self._opened()).stream(request)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def price(self) -> Price | None:
        return await (await self._opened()).price()

    async def close(self) -> None:
        if self._model:
            await self._model.close()

    async def _opened(self) -> Model:
        async with self._opening:
            try:
                self._model = self._model or await self._opener()
            except ConfigError as error:
                raise ModelError(str(error)) from None  # so that the next fallback gets its turn
            return self._model
