"""Colours code a line at a time."""

from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String
from pygments.util import ClassNotFound

from roost.frontends.tui.view.rows import BLUE, CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, Row

_COLOURS = {
    Comment: DIM,
    Comment.Preproc: MAGENTA,
    Keyword: MAGENTA,
    Keyword.Type: CYAN,
    Operator.Word: MAGENTA,
    String: GREEN,
    Number: CYAN,
    Name.Builtin: CYAN,
    Name.Function: BLUE,
    Name.Class: BLUE,
    Name.Decorator: BLUE,
    Name.Tag: BLUE,
    Generic.Inserted: GREEN,
    Generic.Deleted: RED,
    Generic.Subheading: CYAN,
}
# Earlier lines are lexed again for their state: a few always, and more inside a string or a comment.
_CONTEXT, _OPEN_CONTEXT = 200, 3000


def highlight(language: str, context: str, line: str) -> tuple[Row, str]:
    """The coloured line, and the context to pass with the next."""
    lexer = _lexer(language)
    if lexer is None:
        return [(line, PLAIN)], ""
    source = f"{context}{line}\n"
    row: Row = []
    end, unclosed = 0, False
    for _, kind, text in lexer.get_tokens_unprocessed(source):
        start, end = end, end + len(text)
        if shown := text[max(len(context) - start, 0) :].removesuffix("\n"):
            row.append((shown, next((_COLOURS[k] for k in reversed(kind.split()) if k in _COLOURS), PLAIN)))
        unclosed = not {String, Comment.Multiline}.isdisjoint(kind.split())
    if "".join(text for text, _ in row) != line:  # some lexers drop or rewrite text
        row = [(line, PLAIN)]
    return row, source if len(source) < (_OPEN_CONTEXT if unclosed else _CONTEXT) else ""


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return None
