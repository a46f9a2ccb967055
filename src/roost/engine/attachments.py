"""Files sent along with a prompt."""

from collections.abc import Sequence
from pathlib import Path

from roost.protocol.errors import UsageError
from roost.protocol.operations import Send
from roost.workspace.images import MAX_IMAGE, as_image, image_type

MAX_ATTACHMENTS = 20
MAX_TEXT = 256 * 1024


def with_attachments(prompt: str, paths: Sequence[Path]) -> Send:
    if len(paths) > MAX_ATTACHMENTS:
        raise UsageError(f"A message takes at most {MAX_ATTACHMENTS} attachments.")
    parts, images = [prompt], []
    for path in paths:
        if not path.is_file():
            raise UsageError(f"Cannot attach {path}: it is not a file.")
        with path.open("rb") as file:
            data = file.read(MAX_IMAGE + 1)
        media_type = image_type(data)
        if not media_type and b"\0" in data:
            raise UsageError(f"Cannot attach {path}: it is not text, nor a PNG, JPEG, GIF or WebP image.")
        if len(data) > (limit := MAX_IMAGE if media_type else MAX_TEXT):
            raise UsageError(f"Cannot attach {path}: it is over {limit:,} bytes. Name it in the prompt.")
        if media_type:
            images.append(as_image(media_type, data))
        else:
            parts.append(f"Attached file {path}:\n{data.decode('utf-8-sig', errors='replace')}")
    return Send("\n\n".join(parts), tuple(images))
