"""Ways to get a change from the model, each held to a grammar. A draft must differ, and must parse."""

import re
import textwrap
from collections.abc import Mapping

from roost.features.coaching.desk import Desk, fence, fenced, literal, shown
from roost.features.coaching.merging import restore_lost_lines
from roost.tools.files.syntax import syntax_error

_ROLE = (
    "You edit files. You change only what is asked, keep every other line, "
    "and add no examples, tests or comments."
)
_ROOM_TO_GROW = 200  # tokens


async def whole_file(
    desk: Desk, path: str, texts: Mapping[str, str], preface: str, *, vary: bool = False
) -> str | None:
    before = texts.get(path, "")
    marks = fence(before)
    opening = f"Here is {path}{' with the smallest change that does this' if before else ''}:\n{marks}\n"
    grammar = f'root ::= {literal(opening)} line+ "{marks}"\n'
    grammar += rf'line ::= ("`"{{0,{len(marks) - 1}}} [^`\n] [^\n]*)? "\n" | "`"{{1,{len(marks) - 1}}} "\n"'
    last = {name: text for name, text in texts.items() if name != path} | ({path: before} if before else {})
    limit = (len(before) or sum(map(len, texts.values()))) // 2 + _ROOM_TO_GROW
    after = fenced(await desk.draft(_ROLE, shown(last) + preface + desk.request, grammar, limit, vary=vary))
    return None if after is None else _usable(path, before, restore_lost_lines(before, after, desk.request))


async def by_line(
    desk: Desk, path: str, texts: Mapping[str, str], preface: str, blamed: set[str]
) -> str | None:
    """The line that it picks joins `blamed`, and is not offered again."""
    lines = texts[path].split("\n")
    stripped = [line.strip() for line in lines]
    places = [line for line in dict.fromkeys(stripped) if line and line.isprintable() and line not in blamed]
    if not places:
        return None
    grammar = f'root ::= "The line to change is `" {literal(*places)} "`. It should be:\\n```" [a-z]* "\\n" '
    grammar += r'([^`\n] [^\n]* "\n"){1,4} "```"'
    reply = await desk.draft(_ROLE, shown(texts) + preface + desk.request, grammar, _ROOM_TO_GROW)
    chosen, new = re.search(r"`(.+)`\. It should be:", reply), fenced(reply)
    if chosen is None or chosen[1] not in places or new is None:
        return None
    blamed.add(chosen[1])
    index = stripped.index(chosen[1])
    indent, end = _indent(lines[index]), index + 1
    if "\n" in new and new.split("\n")[0].strip() == chosen[1]:  # it named a block by its first line
        while end < len(lines) and len(_indent(lines[end])) > len(indent):
            end += 1
    lines[index:end] = [textwrap.indent(textwrap.dedent(new), indent)]
    return _usable(path, texts[path], "\n".join(lines))


async def at_the_end(desk: Desk, path: str, texts: Mapping[str, str], preface: str) -> str | None:
    grammar = f"root ::= {literal(f'Add only this to the end of {path}:')} "
    grammar += r'"\n```\n" ([^`\n] [^\n]* "\n"){1,10} "```"'
    new = fenced(await desk.draft(_ROLE, shown(texts) + preface + desk.request, grammar, _ROOM_TO_GROW)) or ""
    lines = texts[path].split("\n")
    return _usable(
        path, texts[path], "\n".join(lines + [line for line in new.splitlines() if line not in lines])
    )


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _usable(path: str, before: str, after: str) -> str | None:
    unchanged = after.strip() in ("", before.strip())
    return None if unchanged or syntax_error(path, after) else after
