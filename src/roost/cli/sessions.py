from argparse import ArgumentParser, Namespace
from contextlib import closing
from datetime import datetime

from msgspec.structs import asdict

from roost.console.common import config_from, print_rows
from roost.console.flags import positive
from roost.store.store import Store


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every folder's sessions")
    parser.add_argument("--limit", type=positive, default=50, metavar="N", help="at most N (default 50)")


def run(args: Namespace) -> int:
    config = config_from(args)
    with closing(Store(config.home)) as store:
        found = store.sessions.list(None if args.all else config.cwd, args.limit)
        rows = [asdict(session) | {"status": store.status_of(session)} for session in found]
    if not args.json:
        for number, row in enumerate(rows, 1):
            row |= {"n": number, "updated": f"{datetime.fromisoformat(row['updated_at']).astimezone():%F %R}"}
    columns = ["id", "updated", "turns", "status", "title"]
    empty = "No sessions here yet. `roost sessions --all` shows every folder's."
    print_rows(rows, [*columns, "cwd"] if args.all else ["n", *columns], as_json=args.json, empty=empty)
    return 0
