"""The project's Markdown pages, taken apart with a real parser."""

import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "benchmarks/*.md")
    for path in ROOT.glob(pattern)
)


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())


def spans(page, *types):
    return [span for token in tokens(page) for span in token.children or () if span.type in types]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def shell_lines(page):
    text = "".join(blocks(page, "sh", "bash", "shell")).replace("\\\n", " ")
    return [line for line in text.splitlines() if commands(line)]


def commands(line):
    """The words of each command on a shell line, less its variables and redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found = [[]]
    for word in lexer:
        if word in ("|", "||", "&", "&&", ";"):
            found.append([])
        elif word in ("<", ">", ">>"):
            lexer.get_token()
        elif found[-1] or "=" not in word:
            found[-1].append(word)
    return [words for words in found if words]
