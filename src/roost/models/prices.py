"""Puts a cost on each reply.

genai-prices is slow and large to import, so a child process (price_table.py) reads it while the first
request is in flight, and leaves the answer in the cache for later runs.
"""

import asyncio
import os
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from roost.core.model import Chunk, Model, ModelInfo, Reply, Request
from roost.models.endpoint import Endpoint
from roost.models.vendors import VENDORS
from roost.protocol.messages import Usage
from roost.settings.schema import Price

FREE = Price(0.0, 0.0)

_LOOKUP_SECONDS = 30


class Rate(Struct, frozen=True, array_like=True):
    since: float  # Unix time
    above: int  # applies to the whole of a request with more input tokens than this
    price: Price


class Schedule(Struct, frozen=True):
    """One model's rates, which vary with the date, the hour and the request's size."""

    library: int  # identifies the installed genai-prices
    expires: float
    rates: tuple[Rate, ...]  # in ascending order; none when the model is not listed
    context_window: int | None  # the same table has it

    def price(self, now: float, input_tokens: int) -> Price | None:
        applying = (r for r in reversed(self.rates) if r.since <= now and r.above < max(input_tokens, 1))
        return next((rate.price for rate in applying), None)


class Listing(Struct, frozen=True):
    """Where to look a price up."""

    provider: str  # its id in the table, or its address
    name: str
    cache: Path

    async def schedule(self) -> Schedule | None:
        with suppress(OSError, msgspec.DecodeError):
            cached = msgspec.json.decode(self.cache.read_bytes(), type=Schedule)
            if cached.library == library_stamp() and cached.expires > time.time():
                return cached
        from roost import subprocesses

        command = subprocesses.python_module("roost.models.price_table", self.provider, self.name)
        try:
            answer = (await subprocesses.run(command, timeout=_LOOKUP_SECONDS)).stdout
            schedule = msgspec.json.decode(answer, type=Schedule)
        except (OSError, msgspec.DecodeError):
            return None
        with suppress(OSError):  # a torn or missing file only costs another look-up
            self.cache.parent.mkdir(parents=True, exist_ok=True)
            self.cache.write_bytes(answer)
        return schedule


def library_stamp() -> int:
    """Changes when genai-prices is upgraded. Reading its version would cost a slow import."""
    spec = find_spec("genai_prices")
    return os.stat(spec.origin).st_mtime_ns if spec and spec.origin else 0


def tariff_for(endpoint: Endpoint, home: Path) -> Price | Listing | None:
    vendor = VENDORS.get(endpoint.provider)
    if endpoint.price or vendor is None:
        return endpoint.price
    if not vendor.hosted:
        return FREE
    if vendor.price_id is None or endpoint.on_this_machine:
        return None
    return listing_of(vendor.price_id, endpoint.name, home)


def listing_of(provider: str, name: str, home: Path) -> Listing:
    return Listing(provider, name, home / "cache" / "prices" / f"{quote(f'{provider}-{name}', safe='')}.json")


def cost(price: Price, usage: Usage) -> float:
    fresh = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
    return (
        fresh * price.input
        + usage.cache_read_tokens * (price.input if price.cache_read is None else price.cache_read)
        + usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        + usage.output_tokens * price.output
    ) / 1_000_000


class Priced:
    def __init__(self, model: Model, tariff: Price | Listing | None) -> None:
        self._model = model
        self._tariff = tariff
        self._lookup: asyncio.Task[Schedule | None] | None = None

    @property
    def info(self) -> ModelInfo:
        return self._model.info

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        if isinstance(self._tariff, Listing):
            self._look_up(self._tariff)
        async with aclosing(self._model.stream(request)) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Reply) and (price := await self._price(chunk.usage.input_tokens)):
                    yield replace(chunk, cost_usd=cost(price, chunk.usage))
                else:
                    yield chunk

    async def price(self) -> Price | None:
        return await self._price(0)

    async def close(self) -> None:
        if self._lookup:
            self._lookup.cancel()
            await asyncio.wait([self._lookup])
            self._lookup = None
        await self._model.close()

    async def _price(self, input_tokens: int) -> Price | None:
        if not isinstance(self._tariff, Listing):
            return self._tariff
        schedule = await asyncio.shield(self._look_up(self._tariff))  # outlives a cancelled turn
        return schedule.price(time.time(), input_tokens) if schedule else None

    def _look_up(self, listing: Listing) -> asyncio.Task[Schedule | None]:
        known = self._lookup.result() if self._lookup and self._lookup.done() else None
        if self._lookup is None or (known and known.expires <= time.time()):
            self._lookup = asyncio.create_task(listing.schedule())
        return self._lookup
