"""Tells text from other content by a file's first bytes."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_LE

from roost.protocol.errors import ToolError

MAX_WHOLE = 10_000_000  # bytes of a file that may be held in memory, to edit or to transcode


def text_encoding(head: bytes, label: str) -> tuple[bytes, str]:
    """The byte order mark and the codec of what follows it. Refuses a binary file."""
    if head.startswith(BOM_UTF16_LE) and not head.startswith(BOM_UTF32_LE):
        return BOM_UTF16_LE, "utf-16-le"
    if head.startswith(BOM_UTF16_BE):
        return BOM_UTF16_BE, "utf-16-be"
    if b"\0" in head[:8192] or head.startswith(b"%PDF-"):
        raise ToolError("validation", f"{label} is a binary file, not text. Use bash to inspect it.")
    return (BOM_UTF8 if head.startswith(BOM_UTF8) else b""), "utf-8"


def require_size(label: str, size: int, limit: int, advice: str) -> None:
    if size > limit:
        raise ToolError("validation", f"{label} has {size:,} bytes; the limit is {limit:,}. {advice}")
