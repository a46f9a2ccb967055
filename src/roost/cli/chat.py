import asyncio
from argparse import ArgumentParser, Namespace
from functools import partial

from roost.cli.opening import compose, enter, listener_for
from roost.console.flags import add_session_flags
from roost.console.text import printable
from roost.frontends.chat import Chat
from roost.frontends.plain import PlainDoor
from roost.frontends.printer import progress, write_out
from roost.settings.config import Config
from roost.settings.options import Options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--new", action="store_true", help="start a new session")
    parser.add_argument("--plain", action="store_true", help="one turn per line, with no screen control")
    add_session_flags(parser)


def run(args: Namespace) -> int:
    def say(text: str) -> None:
        if args.json:  # standard output holds events alone
            progress(text, "")
        else:
            write_out(printable(text) + "\n")

    async def work(config: Config, options: Options) -> int:
        compose(args, "")  # a bad attachment fails now, not at every line
        await asyncio.sleep(args.once)
        return await Chat(PlainDoor(listener_for(args)), say, partial(compose, args)).run(config, options)

    return enter(args, work, resume_latest=args.resume or (not args.new and args.persist))
