"""The shape of a row in the table of programs, and the reader that gives each argument its role."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct


class Program(Struct, frozen=True):
    """How one program or subcommand takes its arguments. Each string is a space-separated list.

    A flag that is not listed is taken as harmless and without a value, unless the row is `strict`.
    """

    operands: str = "read"  # the role of each in turn, the last repeating: read, write, text, script, unsafe
    text: str = ""  # flags whose value is not a path
    read: str = ""  # flags whose value is a path that is read
    write: str = ""  # flags whose value is a path that is written
    script: str = ""  # flags whose value is a script
    unsafe: str = ""  # flags that write, run something or use the network
    indirect: str = ""  # flags that make it read files named inside another file
    plain: str = ""  # harmless flags without a value, where they could be mistaken for an abbreviation
    attached: str = ""  # flags whose value is optional, and so never the next word
    pairs: str = ""  # those of the flags above that take two values
    first: str = ""  # flags that take the place of the first operand, as in `grep -e`
    needs: str = ""  # it is read-only only with one of these flags
    in_place: str = ""  # flags that make it write the operands that it would read
    check: Callable[[str], bool] | None = None  # whether its script only computes and prints
    strict: bool = False  # a flag that is not listed is unsafe
    ordered: bool = False  # flags end at the first operand
    bundles: bool = True  # `-ab` means `-a -b`
    walks: bool = False  # without a path it reads the current folder
    copies: bool = False  # its last operand is written, unless a `write` flag names the target
    mutates: bool = False  # it is never read-only


class Argument(NamedTuple):
    role: str
    flag: str  # empty for an operand
    value: str


def _flag_roles(program: Program) -> dict[str, str]:
    roles = dict.fromkeys(f"{program.needs} {program.first}".split(), "plain")
    roles |= dict.fromkeys(program.in_place.split(), "unsafe")
    for role in ("plain", "attached", "text", "read", "script", "write", "indirect", "unsafe"):
        roles |= dict.fromkeys(getattr(program, role).split(), role)
    return roles


def _long_flag(word: str, roles: dict[str, str], program: Program) -> tuple[str, str, str | None]:
    name, equals, value = word.partition("=")
    if name not in roles and name.startswith("--") and not program.strict:
        # An abbreviation counts as the most dangerous flag that it may stand for.
        for role in ("unsafe", "indirect", "write", "script", "read", "text"):
            matches = [flag for flag in roles if roles[flag] == role and flag.startswith(name)]
            if matches and (role != "text" or matches[0] in program.first.split()):
                name = matches[0]
                break
    return roles.get(name, "unknown"), name, value if equals else None


def _flags(word: str, roles: dict[str, str], program: Program) -> Iterator[tuple[str, str, str | None]]:
    """The role, name and attached value of each flag in one word."""
    if word.startswith("--") or not program.bundles:
        yield _long_flag(word, roles, program)
        return
    for end, letter in enumerate(word[1:], 2):
        role = roles.get(f"-{letter}", "unknown")
        if role in ("plain", "unknown") or (
            role == "unsafe" and f"-{letter}" not in program.in_place.split()
        ):
            yield role, f"-{letter}", None
        else:
            yield role, f"-{letter}", word[end:] or None
            return


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def hides_unsafe_flag(program: Program, words: Sequence[str]) -> bool:
    """Whether any word would be unsafe as a flag: GNU and BSD disagree on which words are values."""
    roles = _flag_roles(program)
    flags = (flag for word in filter(_is_flag, words) for flag in _flags(word, roles, program))
    return any(role in ("unsafe", "write") for role, _, _ in flags)


def _split(program: Program, words: Sequence[str]) -> Iterator[Argument]:
    roles = _flag_roles(program)
    rest = iter(words)
    for word in rest:
        if not _is_flag(word):
            if word != "--":
                yield Argument("", "", word)
            if word == "--" or program.ordered:
                yield from (Argument("", "", operand) for operand in rest)
            continue
        for role, flag, value in _flags(word, roles, program):
            takes_next = value is None and role in ("text", "read", "write", "script")
            yield Argument(role, flag, next(rest, "") if takes_next else value or "")
            if flag in program.pairs.split():
                yield Argument(role, flag, next(rest, ""))


def read_arguments(program: Program, words: Sequence[str]) -> list[Argument]:
    """Every flag and operand in order, each with its role."""
    found = list(_split(program, words))
    flags = {argument.flag for argument in found}
    roles = program.operands.split()
    if flags.intersection(program.first.split()):
        roles = roles[1:]
    if flags.intersection(program.in_place.split()):
        roles = ["write" if role == "read" else role for role in roles]
    operands = [index for index, argument in enumerate(found) if not argument.flag]
    for position, index in enumerate(operands):
        found[index] = found[index]._replace(role=roles[min(position, len(roles) - 1)])
    if program.copies and operands and not flags.intersection(program.write.split()):
        found[operands[-1]] = found[operands[-1]]._replace(role="write")
    return found
