"""Parsing with tree-sitter-bash, within limits."""

import re

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_LENGTH = 200_000  # characters in a line
MAX_DEPTH = 120  # nested statements, expansions and wrappers
MAX_STEPS = 20_000  # statements and words, counting each round of a loop
MAX_PARSED = 2_000_000  # characters parsed, counting nested scripts again


class TooComplexError(Exception):
    """The line is past one of the limits."""


class Syntax:
    """The parser for one line, and the count of the work spent on it."""

    def __init__(self) -> None:
        self._parser = Parser(Language(tree_sitter_bash.language()))
        self._parsed = self._steps = self._depth = 0

    def __enter__(self) -> None:
        """Go one level deeper."""
        self.spend(1)
        if self._depth >= MAX_DEPTH:
            raise TooComplexError
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooComplexError

    def parse(self, text: str) -> Node:
        """A tree whose byte offsets are offsets into `text`. Read words from `text`, never from the tree."""
        self._parsed += len(text)
        if self._parsed > MAX_PARSED:
            raise TooComplexError
        # To bash these are all parts of a word, while the grammar takes some of them for blanks.
        masked = re.sub(r"[^\t\n -~]", "%", text)
        masked = re.sub(r"(?<=\n)\\[\w./]|\\.", _mask_escape, masked)
        masked = re.sub(r"(?<!\$)\{([\w./~-]*,[\w./~,-]*)\}", r"%\1%", masked)  # not a group of commands
        return self._parser.parse(masked.encode()).root_node

    def substitution_end(self, text: str, opening: int) -> int | None:
        """The offset past the parenthesis that closes the substitution opened at `opening`."""
        end = opening
        while end := text.find(")", end) + 1:
            candidate = f": ${text[opening:end]}"
            root = self.parse(candidate)
            node = root.named_descendant_for_byte_range(2, len(candidate))
            if not root.has_error and node and node.type in ("command_substitution", "arithmetic_expansion"):
                return end
        return None


def _mask_escape(escape: re.Match[str]) -> str:
    starts_line = escape.string[escape.start() - 1 : escape.start()] == "\n"
    return "%%" if escape[0][1] in " \t" or (starts_line and escape[0][1] not in "'\"") else escape[0]


def source(text: str, node: Node) -> str:
    return text[node.start_byte : node.end_byte]
