"""Takes a key out of a settings or credentials file."""

from contextlib import suppress
from pathlib import Path

from roost.protocol.errors import ConfigError
from roost.settings.edit import _dump, _with_section
from roost.settings.environment import CREDENTIALS
from roost.settings.files import read_text, write_text
from roost.settings.yaml_text import parse_mapping


def remove_key(path: Path, section: str, name: str | None = None) -> None:
    """Remove a top-level key, or `name` inside it. The comments of the other sections stay."""
    text = read_text(path) or ""
    tree = parse_mapping(text, str(path))
    if section not in tree:
        return
    if name and (rest := {key: value for key, value in (tree[section] or {}).items() if key != name}):
        tree[section] = rest
        edited = _with_section(text, section, rest)
    else:
        del tree[section]
        edited = f"\n{_with_section(text, section, None)}".replace(f"\n{section}: null\n", "\n")[1:]
    exact = False
    with suppress(ConfigError):  # anchors and one-line documents cannot be edited a section at a time
        exact = parse_mapping(edited, str(path)) == tree
    write_text(path, edited if exact else _dump(tree), private=path.name == CREDENTIALS)
