"""`roost undo`."""

import asyncio
import os
from argparse import ArgumentParser, Namespace
from contextlib import closing

import msgspec

from roost.features.undo import cli
from roost.features.undo.timeline import Timeline, undo_run
from roost.protocol.errors import UsageError
from roost.settings.load import open_home
from roost.store.store import Store


def configure(parser: ArgumentParser) -> None:
    cli.configure(parser)
    parser.add_argument("--run", metavar="ID", help="what this run changed; `roost runs` lists them")


def run(args: Namespace) -> int:
    if args.run is None:
        return cli.run_on_session(args, Timeline.undo)
    if args.session:
        raise UsageError("Give --run or --session, not both.")
    with closing(Store(open_home(os.environ))) as store:
        chosen = store.runs.find(args.run)
        result = asyncio.run(undo_run(store, chosen))
    facts = {"session_id": chosen.session_id, **msgspec.to_builtins(result)}
    print(msgspec.json.encode(facts).decode() if args.json else result.text())
    return 0
