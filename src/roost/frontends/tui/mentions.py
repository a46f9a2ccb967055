"""Files named in a draft as `@path` or `@"a path"`."""

import os
import re
from pathlib import Path

_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))')
_PUNCTUATION = ".,;:!?)'\"，。；：！？）"


def mention(path: str) -> str:
    return f'@"{path}"' if " " in path else f"@{path}"


def mentioned_files(text: str, folder: Path) -> list[Path]:
    """What names no file, such as a decorator or a person, is only text."""
    found = []
    for quoted, bare in _MENTION.findall(text):
        names = [quoted] if quoted else [bare, bare.rstrip(_PUNCTUATION)]
        paths = (folder / os.path.expanduser(name) for name in names)
        found += [path for path in paths if os.path.isfile(path)][:1]
    return list(dict.fromkeys(found))
