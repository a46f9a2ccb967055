"""What an instruction file says about other files: its `@path` includes and its `paths:` scope."""

import re
from itertools import islice

from roost.protocol.errors import ConfigError
from roost.protocol.segments import fits

MAX_PATTERNS = 200
_BRACES = re.compile(r"\{([^{}]*)\}")  # `*.{ts}` too


def includes(text: str) -> list[str]:
    """Each `@path` outside code."""
    if "@" not in text:
        return []
    found: list[str] = []
    fence = ""
    for line in map(str.strip, text.split("\n")):
        if fence:
            if line.startswith(fence) and not line.strip(fence[0]):
                fence = ""
        elif line.startswith(("```", "~~~")) and "`" not in line.lstrip("`"):
            fence = line[: len(line) - len(line.lstrip(line[0]))]
        elif "@" in line:
            prose = re.sub(r"(?<!`)(`{1,3})(?!`).*?\1", "_", line)
            found += (name.rstrip(".,;:!?)") for name in re.findall(r"(?<![^\s(])@(\S+)", prose))
    return list(dict.fromkeys(found))


def scope(front_matter: str, origin: str) -> list[str]:
    """The patterns under `paths:`, a list or one comma-separated line, with `{a,b}` spelled out."""
    if "paths" not in front_matter:
        return []
    from roost.settings.yaml_text import parse_mapping
    from roost.workspace import globs

    # YAML reads a bare `**/*.ts` as an alias, but that is how people write patterns.
    quoted = re.sub(r"(?m)^(paths: +| *- +)([*{][^'\n]*)$", r"\1'\2'", front_matter)
    paths = parse_mapping("\n" + quoted, origin).get("paths") or []  # the newline stands for the `---`
    listed = [paths] if isinstance(paths, str) else paths
    if not isinstance(listed, list) or not all(isinstance(path, str) for path in listed):
        raise ConfigError(f"{origin}: `paths` must be a list of patterns")
    parts = (
        part.strip() for path in listed for it in globs.alternatives(path, _BRACES) for part in it.split(",")
    )
    too_long = any(len(path) > globs.MAX_LENGTH for path in listed)
    if too_long or len(patterns := list(islice(parts, MAX_PATTERNS + 1))) > MAX_PATTERNS:
        raise ConfigError(f"{origin}: `paths` is over the limit of {MAX_PATTERNS} short patterns")
    return [pattern for pattern in patterns if pattern]


def matches(pattern: str, parts: tuple[str, ...]) -> bool:
    """Whether `pattern` names this relative path or a folder above it."""
    return fits([*pattern.removeprefix("./").strip("/").split("/"), "**"], parts)
