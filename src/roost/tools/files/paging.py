"""One page of numbered lines from a stream of any size, in flat memory."""

import os
from typing import BinaryIO

from roost.protocol.errors import ToolError

_CHUNK = 1024 * 1024
_HINT_ROOM = 110


def page(stream: BinaryIO, offset: int, column: int, limit: int, max_output: int) -> str:
    """At most `limit` lines (0 for all that fit) and `max_output` characters. Positions count from 1."""
    _skip_lines(stream, offset - 1)
    _skip_columns(stream, column - 1, offset)
    room = max_output - _HINT_ROOM
    data = stream.read(room + 1)
    if not data:
        return "(empty file)"
    lines = data.split(b"\n")
    if not lines[-1]:
        lines.pop()
    rows: list[bytes] = []
    for number, line in enumerate(lines[: limit or None], offset):
        row = b"%d\t%b" % (number, line.removesuffix(b"\r"))
        room -= len(row) + 1
        if room < 0:
            break
        rows.append(row)
    if not rows:
        return _part_of_line(lines[0], offset, column, len(lines[0]) + room - 1)
    text = b"\n".join(rows).decode(errors="replace")
    if len(rows) < len(lines) or stream.read(1):
        return f"{text}\n[More follows. To go on, call read_file with offset={offset + len(rows)}.]"
    return text


def _part_of_line(line: bytes, offset: int, column: int, length: int) -> str:
    for _ in range(3):
        if line[length] & 0xC0 == 0x80:  # inside a UTF-8 character
            length -= 1
    hint = f"[The line is cut. To go on, call read_file with offset={offset}, column={column + length}.]"
    return f"{offset}\t{line[:length].decode(errors='replace')}\n{hint}"


def _skip_lines(stream: BinaryIO, count: int) -> None:
    if not count:
        return
    passed, unfinished = 0, False
    while chunk := stream.read(_CHUNK):
        ends = chunk.count(b"\n")
        if passed + ends >= count and (rest := chunk.split(b"\n", count - passed)[-1]):
            stream.seek(-len(rest), os.SEEK_CUR)
            return
        passed += ends
        unfinished = not chunk.endswith(b"\n")
    raise ToolError("validation", f"offset is past the end: the file has {passed + unfinished} lines.")


def _skip_columns(stream: BinaryIO, count: int, line: int) -> None:
    if not count:
        return
    while count >= 0:
        # One byte further than asked, to learn that the line reaches that far.
        piece = stream.readline(min(count + 1, _CHUNK))
        count -= len(piece)
        if not piece or (piece.endswith(b"\n") and count >= 0):
            raise ToolError("validation", f"column is past the end of line {line}.")
    stream.seek(-1, os.SEEK_CUR)
