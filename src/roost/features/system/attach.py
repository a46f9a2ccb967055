"""`roost terminal`."""

import asyncio
import os
from argparse import ArgumentParser, Namespace

from roost.console.common import config_from
from roost.features.system.programs import require
from roost.features.system.tmux import CLIENT, Tmux
from roost.models.selection import key_variables
from roost.protocol.errors import NotFound


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Ctrl-B d leaves them running; Ctrl-B n shows the next tab."


def run(args: Namespace) -> int:
    config = config_from(args)
    program, keys = require("tmux", config.environ), key_variables(config)
    tmux = Tmux(config.home, config.cwd, {k: v for k, v in config.environ.items() if k not in keys})
    if not asyncio.run(tmux.terminals()):
        raise NotFound("Roost has no terminal open in this folder.")
    os.chdir(tmux.folder)
    os.execve(program, [*CLIENT, "attach-session", "-t", tmux.session], tmux.environ)
