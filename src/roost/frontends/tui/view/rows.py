"""Styled text, measured in cells. All text passes through `wrap` or `clip`, which make it harmless."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from prompt_toolkit.utils import get_cwidth

from roost.console.text import printable

# Only the terminal's own colours, which its theme keeps readable on its background.
PLAIN, BOLD, DIM, ITALIC, UNDERLINE, STRIKE = "", "1", "2", "3", "4", "9"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "31", "32", "33", "34", "35", "36"

Span = tuple[str, str]  # text, and its SGR parameters
Row = list[Span]


def mix(*styles: str) -> str:
    return ";".join(filter(None, styles))


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(get_cwidth, text))


def measure(row: Iterable[Span]) -> int:
    return sum(cells(text) for text, _ in row)


def wrap(spans: Iterable[Span], width: int, *, words: bool = True) -> list[Row]:
    """Break one line into rows. Without `words` it breaks anywhere, and keeps every space."""
    text, styles = "", list[str]()
    for part, style in spans:
        shown = _harmless(part)
        text += shown
        styles += [style] * len(shown)
    rows, start = [], 0
    while start < len(text):
        end = following = max(_reach(text, start, width), start + 1)
        if words and end < len(text) and (space := text.rfind(" ", start, end + 1)) > start:
            wide = get_cwidth(text[end]) > 1  # Chinese and Japanese break between any two characters
            end, following = (end, end) if wide else (space, space + 1)
        row = []
        for style, run in groupby(styles[start:end]):
            stop = start + len(list(run))
            row.append((text[start:stop], style))
            start = stop
        rows.append(row)
        start = following
    return rows or [[]]


def hang(lead: Row, rows: Iterable[Row], rest: Row | None = None) -> list[Row]:
    """Put `lead` before the first row, and `rest` or as much space before the others."""
    rest = [(" " * measure(lead), PLAIN)] if rest is None else rest
    return [(rest if number else lead) + row for number, row in enumerate(rows)]


def paragraph(
    text: str, style: str, width: int, lead: Span = ("", PLAIN), *, words: bool = True
) -> list[Row]:
    room = width - cells(lead[0])
    return hang([lead], (row for line in lines(text) for row in wrap([(line, style)], room, words=words)))


def lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").rstrip("\n").split("\n")


def clip(row: Sequence[Span], width: int) -> Row:
    """One row of at most `width` cells, ending in an ellipsis if anything was left out."""
    shown = [(_harmless(text), style) for text, style in row]
    if measure(shown) <= width:
        return shown
    kept, room = [], width - 1
    for text, style in shown:
        end = _reach(text, 0, room)
        kept.append((text[:end], style))
        room -= cells(text[:end])
        if end < len(text):
            return [*kept, ("…" * (width > 0), style)]
    return kept


def ansi(rows: Iterable[Row], width: int) -> str:
    """Rows joined by newlines, with none after the last."""
    return "\n".join(_paint(clip(row, width)) for row in rows)


def seconds(elapsed: float) -> str:
    if elapsed < 1:
        return f"{max(elapsed * 1000, 1):.0f} ms"
    return f"{elapsed:.1f} s" if elapsed < 60 else f"{int(elapsed // 60)} min {int(elapsed % 60)} s"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def dollars(cost: float) -> str:
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:.2f}"


def _harmless(text: str) -> str:
    return printable(text).replace("\t", "    ").replace("\n", "␊")


def _reach(text: str, start: int, width: int) -> int:
    """The index of the first character from `start` that does not fit."""
    for index in range(start, len(text)):
        width -= 1 if text[index] < "\x7f" else get_cwidth(text[index])
        if width < 0:
            return index
    return len(text)


def _paint(row: Row) -> str:
    while row and not row[-1][0].rstrip(" "):
        row.pop()
    if row:
        row[-1] = (row[-1][0].rstrip(" "), row[-1][1])
    return "".join(f"\x1b[{style}m{text}\x1b[0m" if style and text else text for text, style in row)
