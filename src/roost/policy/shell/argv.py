"""From the grammar's nodes to a command's assignments and words."""

import re
from collections.abc import Sequence

from msgspec.structs import replace
from tree_sitter import Node

from roost.policy.shell.redirects import REDIRECTS
from roost.policy.shell.state import State, Stream, Word
from roost.policy.shell.syntax import source
from roost.policy.shell.words import NAME, Reader, Shell


def read_words(shell: Shell, script: str, nodes: Sequence[Node], state: State, stdin: Stream) -> list[Word]:
    """Read neighbouring nodes as one stretch of source, so that bash's word boundaries hold."""
    spans: list[list[int]] = []
    for node in nodes:
        if spans and not script[spans[-1][1] : node.start_byte].strip(" \t\n\\"):
            spans[-1][1] = node.end_byte
        else:
            spans.append([node.start_byte, node.end_byte])
    return [word for start, end in spans for word in Reader(script[start:end], shell, state, stdin).words()]


def _assignment(shell: Shell, script: str, node: Node, state: State, stdin: Stream) -> Word:
    name, _, value = source(script, node).partition("=")
    if not re.fullmatch(rf"{NAME}\+?", name):
        Reader(name, shell, state, stdin).arithmetic()
        shell.doubt(name)
    if value.startswith("("):
        Reader(value, shell, state, stdin).words(in_test=True)
        if "[" in value:  # a subscript is evaluated
            shell.doubt(value)
        return Word(f"{name.rstrip('+')}={value}", known=False)
    word = Reader(value, shell, state, stdin).value()
    return replace(word, text=f"{name.rstrip('+')}={word.text}", known=word.known and not name.endswith("+"))


def read_command(
    shell: Shell, script: str, node: Node, state: State, stdin: Stream
) -> tuple[list[Word], list[Word]]:
    """The assignments before a command, and its words."""
    text = source(script, node)
    if node.type == "test_command" and text.startswith("[["):
        words = Reader(text[2:-2], shell, state, stdin).words(in_test=True)
        for index, word in enumerate(words):
            if word.text in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"):
                for operand in words[max(index - 1, 0) : index] + words[index + 1 : index + 2]:
                    Reader(operand.text, shell, state, stdin).arithmetic()
        return [], [Word("test"), *words]
    if node.type == "test_command":
        return [], read_words(shell, script, [node], state, stdin)
    assignments: list[Word] = []
    argv: list[Word] = []
    pending: list[Node] = []
    for child in [node] if node.type == "variable_assignment" else node.children:
        if child.type == "variable_assignment":
            argv += read_words(shell, script, pending, state, stdin)
            pending = []
            (argv if argv else assignments).append(_assignment(shell, script, child, state, stdin))
            if not argv:  # later words of the same command may or may not see it
                state = state if node.type == "command" else with_assignments(state, assignments[-1:])
        elif child.type not in (*REDIRECTS, "subshell"):
            pending.append(child)
    return assignments, argv + read_words(shell, script, pending, state, stdin)


def with_assignments(state: State, assignments: list[Word]) -> State:
    for word in assignments:
        name, _, value = word.text.partition("=")
        state = state.assign(name.partition("[")[0], value if word.known and "[" not in name else None)
    return state
