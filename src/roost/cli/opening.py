"""From the flags of `run` and `chat` to an open door."""

import asyncio
import os
from argparse import Namespace
from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec.structs import replace

from roost.console.common import config_from
from roost.core.journal import Listener
from roost.frontends.printer import Printer, print_json, progress
from roost.models.selection import NoModel
from roost.protocol.errors import UsageError
from roost.protocol.operations import Send
from roost.settings.config import Config
from roost.settings.options import Options

_MAX_ROLE_BYTES = 256 * 1024


def listener_for(args: Namespace) -> Listener:
    return print_json if args.json else Printer(quiet=args.quiet)


def compose(args: Namespace, text: str) -> Send:
    if not args.attach:
        return Send(text)
    from roost.engine.attachments import with_attachments

    return with_attachments(text, [Path(name).expanduser() for name in args.attach])


def enter(args: Namespace, door: Callable[[Config, Options], Awaitable[int]], *, resume_latest: bool) -> int:
    options = Options(
        model=args.model,
        session=args.session,
        resume_latest=resume_latest,
        persist=args.persist,
        attended=os.isatty(0),
        role=_read_role(Path(args.system_file).expanduser()) if args.system_file else None,
    )

    async def work(options: Options) -> int:
        return await door(config_from(args), options)

    try:
        try:
            return asyncio.run(work(options))
        except NoModel as error:
            if not options.attended or args.json:
                raise
            return asyncio.run(work(replace(options, model=_offer_local(error))))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _offer_local(error: NoModel) -> str:
    progress(str(error), "")
    progress("\nUse a local model now? It needs no account, and is downloaded once. [y/N]", "")
    if input().strip().lower() not in ("y", "yes"):
        raise NoModel("No model was chosen. `roost setup` picks one.")
    return "local"


def _read_role(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_MAX_ROLE_BYTES + 1)
    if len(data) > _MAX_ROLE_BYTES or b"\0" in data or not data.strip():
        raise UsageError(
            f"--system-file: {path} must hold UTF-8 text, at most {_MAX_ROLE_BYTES // 1024} KiB of it."
        )
    return data.decode("utf-8-sig", errors="replace").strip()
