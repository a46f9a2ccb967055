"""Unified diffs with line numbers and colour."""

import re

from roost.frontends.tui.view.rows import BOLD, DIM, GREEN, PLAIN, RED, Row, hang, lines, wrap

_COLOURS = {"+": GREEN, "-": RED, "\\": DIM}


def is_diff(text: str) -> bool:
    return text.startswith("--- ") and "\n+++ " in text


def changes(diff: str) -> Row:
    signs = [line[:1] for line in lines(diff)[2:]]
    counts = ((sign, signs.count(sign)) for sign in "+-")
    return [(f" {sign}{number}", _COLOURS[sign]) for sign, number in counts if number]


def diff_rows(diff: str, width: int, *, named: bool = False) -> list[Row]:
    """The diff of one file. With `named`, its path comes first."""
    _, target, *body = lines(diff)
    rows = wrap([(target[4:].removeprefix("b/"), BOLD), *changes(diff)], width) if named else []
    numbered: list[tuple[str, str]] = []
    old = new = 1
    for line in body:
        if hunk := re.match(r"@@ -(\d{1,9})\S* \+(\d{1,9})", line):
            old, new = int(hunk[1]), int(hunk[2])
            numbered += [("⋮", "")] * bool(numbered)
            continue
        sign = line[:1]
        if numbered or line.strip():  # blank context says nothing at the top
            numbered.append((str(old) if sign == "-" else str(new) if sign in "+ " else "", line))
        old, new = old + (sign in "- "), new + (sign in "+ ")
    digits = max((len(number) for number, _ in numbered), default=0)
    for number, line in numbered:
        colour = _COLOURS.get(line[:1], PLAIN)
        sign, text = (line[:1], line[1:]) if number else ("", line)
        lead = [(f"{number:>{digits}} ", DIM), (f"{sign:1} ", colour)]
        rows += hang(lead, wrap([(text, colour)], width - digits - 3, words=False))
    return rows
