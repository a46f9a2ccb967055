"""`roost trust`: let a folder's settings do more than tighten."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

import msgspec

from roost.console.text import printable
from roost.protocol.errors import UsageError
from roost.settings import trust
from roost.settings.load import load_config, open_home


def configure(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--revoke", action="store_true", help="stop trusting this folder")
    choice.add_argument("--list", action="store_true", help="list the trusted folders")


def run(args: Namespace) -> int:
    # Listing and revoking read no settings, so they work when those are broken or the folder is gone.
    folder = Path(os.path.realpath(os.path.expanduser(args.cwd or ".")))
    result: object
    if args.list:
        lines = trust.trusted_folders(open_home(os.environ))
        result = [{"folder": name} for name in lines]
        lines = lines or ["No folder is trusted."]
    elif args.revoke:
        revoked = trust.revoke(open_home(os.environ), folder)
        result = {"folder": str(folder), "trusted": False}
        lines = [f"{folder} is no longer trusted." if revoked else f"{folder} was not trusted."]
    elif folder.is_dir():
        config = load_config(folder, os.environ)
        trust.grant(config.home, config.cwd, config.asks)
        result = {"folder": str(folder), "trusted": True, "granted": config.asks}
        lines = [
            f"Trusted {folder}." if config.asks else f"Trusted {folder}. None of its settings needed it.",
            *trust.describe(config.asks),
            "If it asks for anything else, it needs trusting again. Undo with `roost trust --revoke`.",
        ]
    else:
        raise UsageError(f"{folder} is not a folder")
    print(msgspec.json.encode(result).decode() if args.json else printable("\n".join(lines)))
    return 0
