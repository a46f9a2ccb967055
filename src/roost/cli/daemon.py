"""`roost daemon`."""

import asyncio
import os
from argparse import ArgumentParser, Namespace

from roost.console.flags import positive
from roost.settings.load import load_config, open_home


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["start"])
    parser.add_argument("--port", type=positive, metavar="N", help="listen on this port of 127.0.0.1")


def run(args: Namespace) -> int:
    from roost.daemon.process import run_daemon

    home = open_home(os.environ)
    os.environ["ROOST_HOME"] = str(home)
    config = load_config(home, os.environ, {"daemon": {"port": args.port}} if args.port else None)
    asyncio.run(run_daemon(config, echo=True))
    return 0
