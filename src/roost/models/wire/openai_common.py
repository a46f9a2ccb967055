"""What OpenAI's two formats spell alike."""

from roost.core.model import Request
from roost.protocol.messages import Image


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def effort(request: Request) -> str | None:
    if isinstance(request.thinking, bool):
        return "medium" if request.thinking else "none"
    return request.thinking
