"""Markdown as it streams. A line is drawn once, when it ends, and what waits is bounded."""

import re
from copy import copy

from roost.frontends.tui.view.highlight import highlight
from roost.frontends.tui.view.inline import inline
from roost.frontends.tui.view.rows import BOLD, DIM, PLAIN, UNDERLINE, Row, hang, measure, mix, wrap
from roost.frontends.tui.view.tables import Table, opens_table

_LONG_LINE = 600  # characters after which a line is drawn in pieces
_LONG_ROW = 4000  # the same for a line of a table, which loses its columns by that
_LONG_TABLE = 2500  # characters after which a table's columns are fixed

_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,}) *([\w+#-]*)")
_QUOTE = re.compile(r"(?: {0,3}> ?){1,8}")
_HEADING = re.compile(r" {0,3}(#{1,6}) +")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_ITEM = re.compile(r"( *)(?:[-*+]|(\d{1,9}[.)])) +(?:\[([ xX])\] )?")


def render(text: str, width: int) -> list[Row]:
    stream = Markdown()
    return stream.feed(text, width) + stream.close(width)


class Markdown:
    """No field is changed in place, so a shallow copy can run ahead for a preview."""

    def __init__(self) -> None:
        self._pending = ""  # the line that has not ended
        self._begun: tuple[Row, Row] | None = None  # of a line drawn in pieces: its margin and last row
        self._fence = self._language = self._context = ""
        self._fence_indent = 0
        self._held: tuple[str, ...] = ()  # lines that are, or may open, a table
        self._table: Table | None = None
        self._in_list = self._drawn = self._gap = False

    def feed(self, text: str, width: int) -> list[Row]:
        """The rows that are now final."""
        rows = []
        *ended, rest = (self._pending + text).split("\n")
        for line in ended:
            drawn, last = self._pieces(line.removesuffix("\r"), width)
            rows += drawn + self._line(last, width)
        drawn, self._pending = self._pieces(rest, width)
        return rows + drawn

    def close(self, width: int) -> list[Row]:
        rows = self.feed("\n", width) if self._pending else []
        return rows + self._release(width)

    def preview(self, width: int) -> list[Row]:
        """The rows that would follow if the text ended here."""
        return copy(self).close(width)

    def _pieces(self, line: str, width: int) -> tuple[list[Row], str]:
        rows, start = [], 0
        if line.startswith("|") and len(line) <= _LONG_ROW and not (self._fence or self._begun):
            return [], line
        while len(line) - start > _LONG_LINE:
            end = start + _cut(line[start : start + _LONG_LINE])
            rows += self._release(width) + self._text(line[start:end], width, ended=False)
            start = end
        return rows, line[start:]

    def _line(self, line: str, width: int) -> list[Row]:
        if self._begun:
            return self._text(line, width)
        if self._fence:
            mark = line.strip()
            near = len(line) - len(line.lstrip()) < self._fence_indent + 4
            if near and mark.startswith(self._fence) and not mark.strip(self._fence[0]):
                self._fence, self._gap = "", True
                return []
            return self._text(line, width)
        if "|" in line and not _FENCE.match(line):
            return self._table_line(line, width)
        rows = self._release(width)
        if fence := _FENCE.match(line):
            self._fence_indent, self._fence, self._language = len(fence[1]), fence[2], fence[3]
            self._context, self._gap = "", True
        elif not line.strip():
            self._gap = True
        else:
            rows += self._text(line, width)
        return rows

    def _table_line(self, line: str, width: int) -> list[Row]:
        if self._table:
            return self._table.add(line)
        rows = self._release(width) if len(self._held) == 1 and not opens_table(self._held[0], line) else []
        self._held += (line,)
        if len(self._held) > 2 and sum(map(len, self._held)) > _LONG_TABLE:
            self._table, self._held = Table(list(self._held), width), ()
            rows += self._spaced(self._table.opening())
        return rows

    def _release(self, width: int) -> list[Row]:
        held, self._held, self._table = self._held, (), None
        if len(held) > 1:
            return self._spaced(Table(list(held), width).opening())
        return self._text(held[0], width) if held else []

    def _text(self, line: str, width: int, *, ended: bool = True) -> list[Row]:
        if self._fence:
            indent = 0 if self._begun else min(self._fence_indent, len(line) - len(line.lstrip(" ")))
            spans, self._context = highlight(self._language, self._context, line[indent:])
            lead = rest = [(" " * min(self._fence_indent + 2, width // 4), PLAIN)]
        elif self._begun:
            lead, rest, spans = [], [], inline(line)
        else:
            lead, rest, spans = self._block(line, width)
        if self._begun:
            lead = rest = self._begun[0]
            spans = self._begun[1] + spans
        rows = wrap(spans, width - measure(lead), words=not self._fence)
        self._begun = None
        if not ended:
            # A row of nothing but combining marks never fills, so it is not carried for ever.
            carry = len(rows) > 1 and sum(len(text) for text, _ in rows[-1]) < _LONG_LINE
            self._begun = (rest, rows.pop() if carry else [])
        return self._spaced(hang(lead, rows, rest))

    def _block(self, line: str, width: int) -> tuple[Row, Row, Row]:
        """The margin of a line's first row, that of its other rows, and its text."""
        bars: Row = []
        if quote := _QUOTE.match(line):
            bars, line = [("│ " * min(quote[0].count(">"), width // 8), DIM)], line[quote.end() :]
        line = line.expandtabs(4)
        if heading := _HEADING.match(line):
            self._gap = True
            return bars, bars, inline(line[heading.end() :], mix(BOLD, UNDERLINE * (heading[1] == "#")))
        if _RULE.match(line):
            return bars, bars, [("─" * min(24, width - measure(bars)), DIM)]
        text = line.lstrip(" ")
        indent, marker = len(line) - len(text), ""
        if item := _ITEM.match(line):
            box = {None: "", " ": "☐"}.get(item[3], "✓")
            marker, text = f"{' '.join(filter(None, (item[2], box))) or '•'} ", line[item.end() :]
        self._in_list = bool(item) or (self._in_list and indent > 0)
        margin = " " * min(indent, width // 3)
        spans = [(text, PLAIN)] if indent >= 4 and not self._in_list else inline(text)
        return [*bars, (margin + marker, DIM)], [*bars, (margin + " " * len(marker), PLAIN)], spans

    def _spaced(self, rows: list[Row]) -> list[Row]:
        gap = self._gap and self._drawn
        self._gap, self._drawn = False, True
        return [[], *rows] if gap else rows


def _cut(text: str) -> int:
    """Where to end a piece: before a space, and outside emphasis, code and links if possible."""
    spaces = [index for index in range(len(text) - 1, len(text) // 2, -1) if text[index] == " "]
    for index in spaces:
        head = text[:index]
        paired = not any(head.count(mark) % 2 for mark in ("`", "**", "*", "~~"))
        if paired and head.count("[") == head.count("]"):
            return index
    return spaces[0] if spaces else len(text)
