"""Markdown tables."""

import re

from roost.frontends.tui.view.inline import inline
from roost.frontends.tui.view.rows import BOLD, DIM, PLAIN, Row, clip, hang, measure, wrap

_GAP, _NARROWEST = 3, 8


def split_cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def opens_table(header: str, rule: str) -> bool:
    marks = split_cells(rule)
    return len(marks) == len(split_cells(header)) and all(re.fullmatch(r":?-+:?", mark) for mark in marks)


class Table:
    """Columns sized to the first lines, so that later ones can be drawn as they come."""

    def __init__(self, lines: list[str], width: int) -> None:
        header, rule, *body = lines
        self._width = width
        self._marks = split_cells(rule)
        self._header = self._parse(header, BOLD)
        self._body = [self._parse(line) for line in body]
        columns = zip(self._header, *self._body, strict=True)
        natural = [max(1, *(measure(clip(cell, width)) for cell in column)) for column in columns]
        room = width - _GAP * (len(natural) - 1)
        limits = range(width, _NARROWEST - 1, -1)
        limit = next((n for n in limits if sum(min(size, n) for size in natural) <= room), 0)
        self._sizes = [min(size, limit) for size in natural] if limit else []

    def opening(self) -> list[Row]:
        body = [row for cells in self._body for row in self._draw(cells)]
        if not self._sizes:
            return body[1:] or [row for cell in self._header for row in wrap(cell, self._width)]
        rule = (" " * _GAP).join("─" * size for size in self._sizes)
        return [*self._draw(self._header), [(rule, DIM)], *body]

    def add(self, line: str) -> list[Row]:
        return self._draw(self._parse(line))

    def _parse(self, line: str, style: str = PLAIN) -> list[Row]:
        cells, last = split_cells(line), len(self._marks) - 1
        cells = [*cells[:last], *[""] * (last - len(cells)), " | ".join(cells[last:])]
        return [inline(cell, style) for cell in cells]

    def _draw(self, cells: list[Row]) -> list[Row]:
        if not self._sizes:  # too narrow for columns: one labelled line for each cell
            pairs = zip(self._header, cells, strict=True)
            records = (wrap([*name, (": ", DIM), *cell], self._width - 2) for name, cell in pairs)
            return [[], *(row for record in records for row in hang([], record, [("  ", PLAIN)]))]
        columns = [wrap(cell, size) for cell, size in zip(cells, self._sizes, strict=True)]
        rows: list[Row] = [[] for _ in range(max(map(len, columns)))]
        for column, size, mark in zip(columns, self._sizes, self._marks, strict=True):
            for index, row in enumerate(rows):
                part = column[index] if index < len(column) else []
                spare = size - measure(part)
                before = 0 if mark[-1] != ":" else spare // 2 if mark[0] == ":" else spare
                row += [(" " * before, PLAIN), *part, (" " * (spare - before + _GAP), PLAIN)]
        return [_unpadded(row) for row in rows]


def _unpadded(row: Row) -> Row:
    while row and not row[-1][0].strip():
        row.pop()
    return row
