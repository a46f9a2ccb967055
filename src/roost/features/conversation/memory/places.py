"""Where memory lives: one folder a scope, each with a MEMORY.md and any number of notes."""

import os
from pathlib import Path

from roost.core.session import Session
from roost.settings.config import Config
from roost.settings.places import project_home

FACTS = "MEMORY.md"
_NOT_NOTES = (FACTS, "AGENT.md", "HEARTBEAT.md")  # an agent's memory shares its folder


def as_fact(content: str) -> str:
    return " ".join(content.split()).removeprefix("- ")


def folders(session: Session) -> dict[str, Path]:
    """By scope, from the widest to the narrowest."""
    home, workspace = session.config.home, session.workspace
    found = shared_folders(session.config, workspace.repository or workspace.root)
    if session.options.agent:
        found["agent"] = home / "agents" / session.options.agent
    return found


def shared_folders(config: Config, project: Path) -> dict[str, Path]:
    """Those that belong to no agent."""
    own = project_home(config.home, config.original(project))
    return {"global": config.home / "memory", "project": own / "memory"}


def note_files(folder: Path) -> list[Path]:
    """The files that may be notes."""
    try:
        names = sorted(os.listdir(folder))
    except OSError:  # reading the folder's MEMORY.md reports anything but its absence
        return []
    return [
        folder / name for name in names if name.endswith(".md") and name not in _NOT_NOTES and name[0] != "."
    ]
