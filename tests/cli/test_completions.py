"""Tab is pressed in each real shell, and a last key has the shell write down the line."""

import os
import pty
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from roost.cli.main import all_commands, parser_for
from roost.cli.suggestions import suggest
from tests.support.user import ROOST, until

# What is typed before Tab, and the line afterwards.
LINES = {
    "roost sched": "roost schedule",
    "roost --cwd north schedule prev": "roost --cwd north schedule preview",
    "roost run 'a $(touch ran) b' --accept": "roost run 'a $(touch ran) b' --accept-edits",
    "roost --mode accept": "roost --mode acceptEdits",
    "roost run --mode=dont": "roost run --mode=dontAsk",
    "roost run --attach not": "roost run --attach notes.txt",
    "roost run --attach=not": "roost run --attach=notes.txt",
    "roost --cwd no": "roost --cwd north/",
    "roost run not": "roost run not",
}
# Each shell's command, and what makes Ctrl-T move the line into a file.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile"],
        """eval "$(roost completions bash)"
        keep() { printf '%s\\n' "$READLINE_LINE" >> ../lines; READLINE_LINE=; }
        bind -x '"\\C-t": keep'""",
    ),
    "zsh": (
        ["zsh", "--no-rcs"],
        """autoload -U compinit; compinit -u -D
        eval "$(roost completions zsh)"
        keep() { print -r -- "$BUFFER" >> ../lines; BUFFER= }
        bindkey -e; zle -N keep; bindkey '^T' keep""",
    ),
    "fish": (
        ["fish", "--no-config", "--private"],
        """roost completions fish | source
        set fish_autosuggestion_enabled 0
        bind \\t complete
        bind \\ct 'commandline >> ../lines; commandline ""'""",
    ),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(user, shell):
    if not shutil.which(shell):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"`{shell}` is not on the PATH.")
    command, setup = SHELLS[shell]
    user.write("notes.txt")
    user.write("north/file")
    user.write("../setup", f"{setup}\necho ready > ../lines\n")
    lines = user.write("../lines")
    env = user.env | {"PATH": f"{Path(ROOST).parent}:{user.env['PATH']}", "TERM": "vt100"}
    keyboard, device = pty.openpty()
    process = subprocess.Popen(
        command,
        cwd=user.work,
        env=env,
        preexec_fn=lambda: os.login_tty(device),  # noqa: PLW1509
        close_fds=False,
    )
    user.processes.append(process)

    def written(count):
        while select.select([keyboard], [], [], 0)[0]:
            os.read(keyboard, 4096)
        return lines.read_text().count("\n") == count

    os.write(keyboard, b"source ../setup\n")
    until(lambda: written(1))
    for count, typed in enumerate(LINES, 2):
        os.write(keyboard, f"{typed}\t\x14".encode())
        until(lambda count=count: written(count))
    os.close(keyboard)
    os.close(device)
    assert [line.strip() for line in lines.read_text().splitlines()[1:]] == list(LINES.values())
    assert not (user.work / "ran").exists()


def offered(line):
    *before, current = line.split(" ")
    return list(suggest(before, current).words)


def test_every_command_and_flag_is_offered():
    assert offered("") == offered("help ") == offered("--yes ") == list(all_commands())
    for command in all_commands().keys() - {"help", "version", "completions"}:
        flags = [name for action in parser_for(command)._actions for name in action.option_strings]
        assert offered(f"{command} -") == flags


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("daemon --port 1 sta", ["start", "status"]),
        ("daemon start ", []),
        ("runs ", ["stop"]),
        ("channels add tel", ["telegram"]),
        ("export --format m", ["md", "markdown"]),
        ("--model s", []),
        ("chat s", []),
        ("run -- --mo", []),
        ("nonsense -", []),
        ("completions --s", []),
    ],
)
def test_only_what_fits_is_offered(line, words):
    assert offered(line) == words


def test_agents_are_offered(user):
    user.write(user.home / "agents/ops/AGENT.md", "Operate.")
    assert user.run("completions", "fish", "--suggest", stdin="--agent\0\0").stdout == "none\nops\t\n"


def test_other_commands_load_none_of_it(user):
    command = [sys.executable, "-X", "importtime", ROOST, "run", "hi"]
    done = subprocess.run(
        command, cwd=user.work, env=user.env, input="", capture_output=True, text=True, check=True
    )
    assert "roost.cli.main" in done.stderr and "roost.cli.suggestions" not in done.stderr
