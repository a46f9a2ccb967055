"""Where each release's records are. CONTRIBUTING.md says when to write them."""

from pathlib import Path

from roost import __version__

RELEASES = Path(__file__).with_name("releases")


def recorded(name):
    return sorted(RELEASES.glob(f"*/{name}"))


def for_this_release(name):
    (RELEASES / __version__).mkdir(parents=True, exist_ok=True)
    return RELEASES / __version__ / name
