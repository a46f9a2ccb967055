"""Programs that run other programs, and where on their line the other program starts."""

import re
import shlex
from collections.abc import Sequence

from msgspec import Struct

from roost.policy.shell.state import Word


class Wrapper(Struct, frozen=True):
    """Options are separated by spaces. One that is in neither list makes the wrapper not harmless."""

    flags: str = ""
    valued: str = ""  # harmless options that take a value
    other_valued: str = ""
    operands: int = 0  # before the wrapped command
    harmless: bool = True  # it gives the command no more reach and does not change which program runs
    chdir: str = ""  # options that name the folder to run in
    script: str = ""  # options whose value is a shell line
    joins: bool = False  # it hands its operands to a shell


def _runner(other_valued: str = "", *, operands: int = 0, chdir: str = "", script: str = "") -> Wrapper:
    return Wrapper(other_valued=other_valued, operands=operands, harmless=False, chdir=chdir, script=script)


_UV = _runner(
    "--with --with-editable --with-requirements --python -p --project --package --extra --group "
    "--from --env-file --index --index-url --only-group --no-group --cache-dir --config-file --color --spec",
    chdir="--directory",
)
_NPX = _runner("-p --package -w --workspace --prefix --filter", script="-c --call")
_CONDA = _runner("-n --name -p --prefix", chdir="--cwd")
_SUDO = _runner(
    "-u --user -g --group -h --host -p --prompt -C --close-from -r --role -t --type -T -U -R",
    chdir="-D --chdir",
)
_TIMEOUT = Wrapper("--foreground --preserve-status -v --verbose", "-s --signal -k --kill-after", operands=1)

WRAPPERS = {
    "builtin": Wrapper(),
    "command": Wrapper("-p"),
    "exec": Wrapper(other_valued="-a"),
    "env": Wrapper(other_valued="-u --unset -a --argv0 -P", chdir="-C --chdir", valued="-S --split-string"),
    "timeout": _TIMEOUT,
    "gtimeout": _TIMEOUT,
    "nice": Wrapper(valued="-n --adjustment"),
    "ionice": Wrapper("-t", "-c --class -n --classdata"),
    "nohup": Wrapper(),
    "time": Wrapper("-p -v -l --portability --verbose", "-f --format", "-o --output"),
    "stdbuf": Wrapper(valued="-i -o -e --input --output --error"),
    "setsid": Wrapper("-w --wait -f --fork"),
    "xargs": Wrapper(
        "-0 --null -r --no-run-if-empty -t --verbose -x --exit -i --replace",
        "-n --max-args -L -P --max-procs -I -s --max-chars",
        "-a --arg-file -d --delimiter -E -J --process-slot-var",
    ),
    "watch": Wrapper("-d --differences -t --no-title -c --color -e -g -b -p", "-n --interval", joins=True),
    "sudo": _SUDO,
    "doas": _SUDO,
    "pkexec": _runner("--user"),
    "su": _runner("-s --shell -g", operands=1, script="-c --command"),
    "runuser": _runner("-u --user -g", script="-c --command"),
    "script": _runner(operands=1, script="-c --command"),
    "flock": _runner("-w --timeout -E", operands=1, script="-c --command"),
    "chroot": _runner(operands=1),
    "taskset": _runner(operands=1),
    "chrt": _runner(operands=1),
    "strace": _runner("-e -o -p -s -u -E"),
    "ltrace": _runner("-e -o -p -s -u"),
    "caffeinate": _runner("-t -w"),
    "xvfb-run": _runner("-n -s -f -e"),
    "parallel": _runner("-j --jobs -n -N -I"),
    **dict.fromkeys(("busybox", "toybox", "coproc", "unbuffer", "unshare", "chronic"), _runner()),
    **dict.fromkeys(("uvx", "uv run", "uv tool run", "pipx run"), _UV),
    **dict.fromkeys(
        ("npx", "bunx", "npm exec", "npm x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NPX
    ),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _CONDA),
    **dict.fromkeys(
        ("poetry run", "pipenv run", "pdm run", "hatch run", "pixi run", "bundle exec"), _runner()
    ),
}


class Wrapped(Struct):
    """What one use of a wrapper runs."""

    argv: list[Word]
    harmless: bool
    options: dict[str, Word]
    assignments: list[Word] = []
    folder: Word | None = None
    script: Word | None = None


def join(words: Sequence[Word]) -> Word:
    """The words as one line, as `eval` makes it."""
    unknown = next((word for word in words if not word.known), Word(""))
    return Word(" ".join(word.text for word in words), unknown.known, source=unknown.source)


def unwrap(program: str, arguments: Sequence[Word]) -> Wrapped | None:
    """The command that `program` would run, if it is a wrapper and has one."""
    rest = list(arguments)
    while program not in WRAPPERS:
        if not any(name.startswith(program + " ") for name in WRAPPERS):
            return None
        _options(_UV, rest)
        if not rest:
            return None
        program += " " + rest.pop(0).text
    wrapper = WRAPPERS[program]
    options = _options(wrapper, rest)
    if program == "command" and options.keys() & {"-v", "-V"}:
        return None
    if wrapper.operands:
        del rest[: wrapper.operands]
        options |= _options(wrapper, rest) if wrapper.script else {}
    expected = f"{wrapper.flags} {wrapper.valued} {wrapper.chdir}".split()
    plain = all(name in expected or (program == "nice" and name[1:].isdigit()) for name in options)
    own = arguments[: max(len(arguments) - len(rest), 0)]
    certain = all(word.known and not word.matches for word in (*own, *options.values()))
    wrapped = Wrapped(rest, wrapper.harmless and plain and certain, options)
    while rest and program in ("env", "sudo", "time", "coproc") and re.match(r"[^=\s$`]+=", rest[0].text):
        wrapped.assignments.append(rest.pop(0))
    wrapped.folder = next((options[name] for name in wrapper.chdir.split() if name in options), None)
    wrapped.script = next((options[name] for name in wrapper.script.split() if name in options), None)
    if wrapper.joins and not options.keys() & {"-x", "--exec"}:
        wrapped.script = join(rest)
    if program == "xargs" and not rest:
        rest.append(Word("echo"))
    return wrapped if rest or wrapped.script else None


def _options(wrapper: Wrapper, rest: list[Word]) -> dict[str, Word]:
    """Take the leading options off `rest`."""
    valued = f"{wrapper.valued} {wrapper.other_valued} {wrapper.chdir} {wrapper.script}".split()
    options: dict[str, Word] = {}
    while rest and rest[0].text.startswith("-"):
        word = rest.pop(0)
        if word.text == "--":
            break
        if word.text.startswith("--"):
            name, _, value = word.text.partition("=")
            if name not in valued and name not in wrapper.flags.split():  # long options may be cut short
                name = next((full for full in valued if full.startswith(name)), name)
        else:
            name, value = word.text[:2], word.text[2:]
            while value and name not in valued and not (name == "-i" and "-I" in valued):
                options[name] = Word("")
                name, value = "-" + value[0], value[1:]
        options[name] = rest.pop(0) if name in valued and not value and rest else Word(value, word.known)
        if name in ("-S", "--split-string") and name in valued:
            rest[:0] = _split_string(options[name])
    return options


def _split_string(word: Word) -> list[Word]:
    """The words of `env -S`, which has escapes and variables of its own."""
    try:
        parts = shlex.split(word.text.replace("\\_", " "))
    except ValueError:
        parts = word.text.split()
    return [Word(part, word.known and not re.search(r"[\\$#]", word.text)) for part in parts]


def split_find(arguments: Sequence[Word]) -> tuple[list[Word], list[tuple[str, list[Word]]]]:
    """The arguments of `find` with `-print` for each action that runs a command, and those commands."""
    own: list[Word] = []
    actions: list[tuple[str, list[Word]]] = []
    words = iter(arguments)
    for word in words:
        if word.text not in ("-exec", "-execdir", "-ok", "-okdir"):
            own.append(word)
            continue
        argv: list[Word] = []
        for inner in words:
            if inner.text == ";" or (inner.text == "+" and argv and argv[-1].text == "{}"):
                break
            argv.append(inner)
        own.append(Word("-print"))
        actions.append((word.text, argv))
    return own, actions
