"""Finds the command, runs it, and turns any failure into one message and an exit code."""

import gc
import os
import sys
from argparse import ArgumentParser, HelpFormatter, Namespace
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, NoReturn

from roost.console.flags import add_common_flags, add_output_flag, add_session_flags
from roost.frontends.streams import discard, patient, write
from roost.protocol.errors import RoostError, UsageError, describe
from roost.system import WINDOWS, streams
from roost.version import __version__

# Each is a module of this package with `configure(parser)` and `run(args) -> int`.
COMMANDS = {
    "run": "Do one task in a new session",
    "chat": "Talk; continues this folder's latest session",
    "serve": "Open the web workbench",
    "sessions": "List, rename, fork, watch, stop or delete sessions",
    "setup": "Choose a model and store its key",
    "doctor": "Check the set-up and say how to fix it",
    "config": "Show the merged settings and where each came from",
    "trust": "Let this folder's settings take full effect",
    "mcp": "List, add or remove MCP servers, log in to one, or serve Roost's tools",
    "acp": "Serve an editor over the Agent Client Protocol",
    "daemon": "Start, stop or look at the resident service",
    "batch": "Do many staged tasks, here or on the fleet",
    "worker": "Do the fleet's tasks on this machine",
    "eval": "Score a model on a suite of tasks",
    "completions": "Print the script that completes commands in bash, zsh or fish",
    "help": "Show this list, or one command's flags",
    "version": "Show the version",
}
_FLAG_COMMANDS = {"--version": "version", "-v": "version", "--setup": "setup", "--help": "help", "-h": "help"}


class Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Each flag makes a formatter, which without a width imports shutil and three compression libraries.
        super().__init__(**options, formatter_class=partial(HelpFormatter, width=78))

    def format_help(self) -> str:
        if isinstance(self.formatter_class, partial):  # or the command has set its own
            self.formatter_class = HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")

    def parse(self, arguments: list[str]) -> Namespace:
        if self.get_default("after_dashes") is not None and "--" in arguments:  # another program's line
            at = arguments.index("--")
            return self.parse_intermixed_args(arguments[:at], Namespace(after_dashes=arguments[at + 1 :]))
        # Flags may stand between a command's words, but argparse's mode for that loses a `--`.
        return (self.parse_args if "--" in arguments else self.parse_intermixed_args)(arguments)


def main() -> NoReturn:
    _prepare_streams()
    command = None
    try:
        if WINDOWS and sys.version_info < (
            3,
            12,
        ):  # before it, `shutil.which` prefers a project's own programs
            raise RoostError("On Windows, Roost needs Python 3.12 or newer.")
        command, arguments = split_command(sys.argv[1:])
        code = _dispatch(command, arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        discard(sys.stdout)
        code = 0
    except (Exception, KeyboardInterrupt) as error:
        code = _report(error, as_event="--json" in sys.argv and command in ("run", "chat"))
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)  # everything is closed by now, and tearing the interpreter down only takes time


def _prepare_streams() -> None:
    # The next file opened would take a closed stream's number, and be read or written in its place.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.open(os.devnull, os.O_RDWR), mode, closefd=False))  # noqa: SIM115
    streams.prepare()
    sys.stdout, sys.stderr = patient(sys.stdout, "replace"), patient(sys.stderr, "backslashreplace")


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command, wherever it stands among the flags, and the other arguments."""
    argv = _spell_out_resume(argv)
    position, strange = 0, []
    while position < len(argv) and argv[position].startswith("-") and argv[position] not in ("-", "--"):
        if argv[position] in _FLAG_COMMANDS:
            return _FLAG_COMMANDS[argv[position]], argv[:position] + argv[position + 1 :]
        if (flag := argv[position].partition("=")[0]) not in _takes_value():
            strange.append(flag)
        position += 2 if _takes_value().get(argv[position]) else 1
    if position >= len(argv):
        return "chat", argv
    word = argv[position]
    if word in COMMANDS or (word.isascii() and word.replace("-", "").replace("_", "").isalnum()):
        if strange and word not in all_commands():
            raise UsageError(
                f"{strange[0]} is not a flag of `roost run`, and {word!r} is no command. "
                f'A command\'s own flags go after its name. For a prompt, use: roost run "{word}"'
            )
        return word, argv[:position] + argv[position + 1 :]
    return "run", argv


@cache
def _takes_value() -> dict[str, bool]:
    """For each flag that may stand before the command."""
    flags = Parser()
    add_common_flags(flags)
    add_session_flags(flags)
    add_output_flag(flags)
    return {name: action.nargs != 0 for action in flags._actions for name in action.option_strings}


def _spell_out_resume(argv: list[str]) -> list[str]:
    """Other tools let `--resume` take an optional session."""
    spelt = []
    for word, following in zip(argv, [*argv[1:], ""], strict=False):
        named = word == "--resume" and (following.isdecimal() or following.startswith("ses_"))
        spelt.append("--session" + word[8:] if named or word.startswith("--resume=") else word)
    return spelt


def _dispatch(command: str, arguments: list[str]) -> int:
    if command == "version":
        print(f"roost {__version__}")
        return 0
    if command == "help":
        if arguments[:1] and not arguments[0].startswith("-") and arguments[0] not in ("help", "version"):
            return _dispatch(arguments[0], ["--help"])
        print(_overview())
        return 0
    gc.disable()  # what a command imports stays to the end, so looking for garbage in it only takes time
    try:
        args = parser_for(command).parse(arguments)
    finally:
        gc.freeze()
        gc.enable()
    return int(args.run_command(args))


def parser_for(command: str) -> Parser:
    """For any command but `help` and `version`, which take no flags."""
    known = _own_commands() if command in COMMANDS else all_commands()
    if command not in known:
        from difflib import get_close_matches

        hint = "".join(f" Did you mean `roost {name}`?" for name in get_close_matches(command, known, 1))
        raise UsageError(f'There is no command {command!r}.{hint} For a prompt, use: roost run "{command}"')
    path, _, name = known[command][0].partition(":")
    module, suffix = import_module(path), name and f"_{name}"
    parser = Parser(prog=f"roost {command}", description=known[command][1] + ".", allow_abbrev=False)
    add_common_flags(parser)
    getattr(module, f"configure{suffix}")(parser)
    parser.set_defaults(run_command=getattr(module, f"run{suffix}"))
    return parser


def _own_commands() -> dict[str, tuple[str, str]]:
    """Each command's module and summary."""
    return {name: (f"roost.cli.{name}", summary) for name, summary in COMMANDS.items()}


def all_commands() -> dict[str, tuple[str, str]]:
    from roost.engine.features import manifests

    return _own_commands() | {
        name: (f"{package}.{entry.target}", entry.summary)
        for package, manifest in manifests().items()
        for name, entry in manifest.cli.items()
    }


def _overview() -> str:
    rows = "\n".join(f"  {name:<13}{summary}" for name, (_, summary) in all_commands().items())
    usage = 'usage: roost [COMMAND] [FLAGS]\n       roost "a prompt"'
    return f"{usage}\n\n{rows}\n\n`roost help COMMAND` shows its flags."


def _report(error: BaseException, *, as_event: bool) -> int:
    from roost.console.text import printable

    if os.environ.get("ROOST_DEBUG"):
        raise error
    interrupted = isinstance(error, KeyboardInterrupt | EOFError)
    write(sys.stderr, "\n" if interrupted else f"roost: {printable(describe(error))}\n")
    if as_event:
        from roost.frontends.printer import print_json
        from roost.protocol.events import Outcome
        from roost.store.log import unsaved

        outcome = Outcome("cancelled") if interrupted else Outcome("error", error=describe(error))
        with suppress(OSError):
            print_json(unsaved(outcome))
    return 130 if interrupted else error.exit_code if isinstance(error, RoostError) else 1
