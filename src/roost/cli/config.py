"""`roost config`: the merged settings, and where each came from."""

import sys
from argparse import ArgumentParser, Namespace

import msgspec

from roost.console.common import config_from
from roost.console.text import printable
from roost.settings.report import rows


def configure(parser: ArgumentParser) -> None:
    parser.description = "Print the merged settings, with the file that each came from. Secrets are hidden."


def run(args: Namespace) -> int:
    config = config_from(args)
    for warning in config.warnings:
        print(printable(warning), file=sys.stderr)
    settings = rows(config)
    if args.json:
        print(msgspec.json.encode(settings).decode())
        return 0
    for row in settings:
        setting = f"{row.key}: {msgspec.json.encode(row.value).decode()}"
        print(printable(f"{setting:<48}  # {', '.join(row.sources)}"))
    return 0
