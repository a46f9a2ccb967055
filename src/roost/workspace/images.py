"""Image files as models take them."""

from binascii import b2a_base64

from roost.protocol.messages import Image

MAX_IMAGE = 3_750_000  # 5 MB as base64, the lowest limit among the vendors


def image_type(head: bytes) -> str | None:
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        return "image/png"
    if head.startswith(b"\xff\xd8\xff"):
        return "image/jpeg"
    if head.startswith((b"GIF87a", b"GIF89a")):
        return "image/gif"
    if head.startswith(b"RIFF") and head[8:12] == b"WEBP":
        return "image/webp"
    return None


def as_image(media_type: str, data: bytes) -> Image:
    return Image(media_type, b2a_base64(data, newline=False).decode())
