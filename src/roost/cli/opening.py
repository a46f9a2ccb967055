"""From the flags of `run` and `chat` to a running front end."""

import asyncio
import gc
import os
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec.structs import replace

from roost.console.common import config_from
from roost.core.journal import Listener
from roost.engine.resume import agent_of
from roost.frontends.printer import Printer, print_json, progress
from roost.models.selection import NoModel
from roost.protocol.errors import UsageError
from roost.protocol.operations import Send
from roost.settings import trust
from roost.settings.config import Config
from roost.settings.options import Options
from roost.system import terminal

_MAX_ROLE_BYTES = 256 * 1024
# New objects between two searches for garbage. Opening a session makes fewer, and keeps nearly all.
_YOUNG_OBJECTS = 20_000


def listener_for(args: Namespace, *, shaped: bool = False) -> Listener:
    return print_json if args.json else Printer(quiet=args.quiet, shaped=shaped)


async def composer(args: Namespace, config: Config) -> Callable[[str], Send]:
    """What makes the first message from its text. A bad attachment fails here."""
    if not args.attach:
        return Send
    from roost.engine.attachments import read_by_features, with_attachments

    paths = [Path(os.path.expanduser(name)) for name in args.attach]
    texts = await read_by_features(config, paths, (lambda _: None) if args.quiet else progress)
    return lambda text: with_attachments(text, paths, texts)


def options_from(args: Namespace) -> Options:
    return Options(
        model=args.model,
        session=args.session,
        persist=args.persist,
        trace=args.trace,
        watch=args.watch,
        builtin_tools=args.builtin_tools,
        check=args.check,
        role=_read_role(Path(os.path.expanduser(args.system_file))) if args.system_file else None,
    )


def enter(
    args: Namespace,
    frontend: Callable[[Config, Options], Awaitable[int]],
    *,
    resume_latest: bool,
    chatting: bool = True,
) -> int:
    gc.set_threshold(_YOUNG_OBJECTS)
    options = replace(
        options_from(args), resume_latest=resume_latest, attended=os.isatty(0), chatting=chatting
    )
    can_ask = options.attended and os.isatty(2) and not args.json
    config = config_from(args)
    if args.session and (owner := agent_of(config, args.session)) != config.agent_name:
        if args.agent:
            raise UsageError(f"That session does not belong to the agent {args.agent!r}. Leave out --agent.")
        args.agent = owner
        if args.session.isdecimal():  # a number counts in this folder's list
            args.cwd = str(config.cwd)
        config = config_from(args)
    options = replace(options, agent=config.agent_name)
    if can_ask and args.mode != "dontAsk" and config.waiting and _offer_trust(config):
        config = config_from(args)

    async def work(config: Config, options: Options) -> int:
        return await frontend(config, options)

    try:
        try:
            return asyncio.run(work(config, options))
        except NoModel as error:
            if not can_ask:
                raise
            model = _offer_model(config, error)
        return asyncio.run(work(config_from(args), replace(options, model=model)))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _offer_trust(config: Config) -> bool:
    for folder in config.folders:
        if folder.waiting:
            changed = str(folder.path) in trust.trusted_folders(config.home)
            news = "have changed since you trusted it" if changed else "need your trust"
            progress("\n".join([f"The settings of {folder.path} {news}.", *trust.describe(folder.asks)]), "")
    if _ask("Trust this folder? If not, Roost goes on without them. [y/N]") not in ("y", "yes"):
        return False
    config.grant_trust()
    return True


def _offer_model(config: Config, error: NoModel) -> str:
    progress(f"{error}\n", "")
    progress("  s  Set up a provider or a server now", "")
    progress("  l  Use a local model: no account, one download", "")
    answer = _ask("Which? [s/l, or Enter to leave]")
    if answer in ("s", "setup"):
        from roost.cli.setup import set_up

        return set_up(config)
    if answer in ("l", "local"):
        return "local"
    raise NoModel("No model was chosen. `roost setup` picks one.")


def _ask(question: str) -> str:
    terminal.discard_typed()  # what was typed before the question is no answer to it
    print(question, end=" ", file=sys.stderr, flush=True)
    return input().strip().lower()


def _read_role(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_ROLE_BYTES + 1)
    if len(data) > _MAX_ROLE_BYTES or b"\0" in data or not data.strip():
        raise UsageError(
            f"--system-file: {path} must hold UTF-8 text, at most {_MAX_ROLE_BYTES // 1024} KiB of it."
        )
    return data.decode("utf-8-sig", errors="replace").strip()
