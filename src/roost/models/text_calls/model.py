"""Gives a model tool calls whatever its server's chat template can show."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from roost.core.model import Chunk, Model, Request
from roost.models.endpoint import Endpoint
from roost.models.text_calls.recovery import recovered
from roost.protocol.errors import ModelError
from roost.settings.schema import Price

# Ollama's and vLLM's refusals of any tool list. Neither has a code of its own.
_NO_TOOLS = ("does not support tools", "--enable-auto-tool-choice")


class Template(Struct, frozen=True):
    """What a chat template can show, under llama.cpp's names."""

    supports_tools: bool = True
    supports_tool_calls: bool = True


async def with_text_calls(model: Model, endpoint: Endpoint) -> Model:
    if endpoint.llama_cpp and endpoint.api == "openai-chat":
        from roost.models.listing import ASK_SECONDS
        from roost.models.wire.http import get_json

        address = endpoint.base_url.removesuffix("/v1") + "/props"
        key = {"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
        try:
            properties = await get_json(address, timeout=ASK_SECONDS, headers=key | endpoint.headers)
            template = msgspec.convert(properties["chat_template_caps"], Template)
            # With a whole template, llama.cpp holds calls to a grammar of its own and takes no other.
            return TextCalls(model, template, takes_grammar=template != Template())
        except (ModelError, LookupError, TypeError, msgspec.ValidationError):
            pass  # an older server, or a proxy that hides this route
    return TextCalls(model, Template(), takes_grammar=False)


class TextCalls:
    def __init__(self, model: Model, template: Template, *, takes_grammar: bool) -> None:
        self._model = model
        self._template = template
        self.info = replace(model.info, takes_grammar=takes_grammar)

    async def price(self) -> Price | None:
        return await self._model.price()

    async def close(self) -> None:
        await self._model.close()

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        while True:
            template = self._template
            try:
                async with aclosing(self._attempt(request, template)) as chunks:
                    async for chunk in chunks:
                        yield chunk
                return
            except ModelError as error:
                if (
                    error.accepted
                    or not template.supports_tools
                    or not any(s in str(error) for s in _NO_TOOLS)
                ):
                    raise
                self._template = Template(supports_tools=False, supports_tool_calls=False)

    def _attempt(self, request: Request, template: Template) -> AsyncGenerator[Chunk, None]:
        sent, carried = request, template != Template()
        if carried:
            from roost.models.text_calls.carrying import as_text

            sent = as_text(
                request, lists_tools=template.supports_tools, takes_grammar=self.info.takes_grammar
            )
        chunks = self._model.stream(sent)
        return recovered(chunks, request, after_words=carried) if request.tools else chunks
