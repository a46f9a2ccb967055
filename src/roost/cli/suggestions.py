"""What can come next on a half-typed command line, read from the commands' own parsers."""

import os
from argparse import SUPPRESS, Action, ArgumentParser
from typing import Literal

from msgspec import Struct

from roost.cli.main import all_commands, parser_for, split_command
from roost.settings.agents import list_agents
from roost.settings.load import open_home

_FOLDERS = {"FOLDER", "DIR", "SUITE"}  # metavars


class Suggestions(Struct, frozen=True):
    words: dict[str, str] = {}  # each with its description
    paths: Literal["none", "files", "folders"] = "none"  # which the shell lists by itself


def suggest(before: list[str], current: str) -> Suggestions:
    """`before` are the finished words after `roost`, and `current` is the start of the next one."""
    found = _candidates(before, current)
    return Suggestions({w: text for w, text in found.words.items() if w.startswith(current)}, found.paths)


def _candidates(before: list[str], current: str) -> Suggestions:
    commands = {name: summary for name, (_, summary) in all_commands().items()}
    command, arguments = split_command(before)
    if command == "help" and not arguments:
        return Suggestions(commands)
    if command in ("help", "version") or command not in commands or "--" in arguments:
        return Suggestions()
    parser = parser_for(command)
    flags = {name: action for action in parser._actions for name in action.option_strings}
    words, unanswered = _positionals(arguments, flags)
    if unanswered:
        return _values(unanswered)
    flag, equals, _ = current.partition("=")
    if equals and flag in flags:
        values = _values(flags[flag])
        return Suggestions({f"{flag}={value}": "" for value in values.words}, values.paths)
    if current.startswith("-"):
        return Suggestions({name: it.help or "" for name, it in flags.items() if it.help != SUPPRESS})
    if command == "chat" and len(arguments) == len(before):  # by default, so no command is typed yet
        return Suggestions(commands)
    return _next_word(parser, words)


def _positionals(arguments: list[str], flags: dict[str, Action]) -> tuple[list[str], Action | None]:
    """Also the flag at the end, if it still waits for its value."""
    words, unanswered = [], None
    for word in arguments:
        if unanswered:
            unanswered = None
        elif word in flags and flags[word].nargs != 0:
            unanswered = flags[word]
        elif not word.startswith("-"):
            words.append(word)
    return words, unanswered


def _next_word(parser: ArgumentParser, words: list[str]) -> Suggestions:
    if phrases := parser.get_default("phrases"):
        going_on = (
            phrase[len(words) :] for phrase in map(str.split, phrases) if phrase[: len(words)] == words
        )
        return Suggestions({rest[0]: "" for rest in going_on if rest})
    places = [action for action in parser._actions if not action.option_strings][len(words) :]
    return _values(places[0]) if places else Suggestions()


def _values(action: Action) -> Suggestions:
    if action.dest == "agent":
        return Suggestions(dict.fromkeys(list_agents(open_home(os.environ)), ""))
    if action.metavar == "FILE":
        return Suggestions(paths="files")
    if _FOLDERS.intersection(str(action.metavar).split("|")):
        return Suggestions(paths="folders")
    return Suggestions(dict.fromkeys(action.choices or (), ""))
