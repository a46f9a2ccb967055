"""A small model that rewrites a file often drops or changes lines that had nothing to do with the request."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches

from roost.features.coaching.intent import asks_removal, words


def restore_lost_lines(before: str, after: str, request: str) -> str:
    """`after`, with the lines put back that the request gives no reason to remove."""
    old, new = before.split("\n"), after.rstrip("\n").split("\n")
    if _repeats_itself(old, new):
        del new[len(old) :]
    about = words(request) if asks_removal(request) else set()
    merged: list[str] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        written = new[new_start:new_end]
        merged += written
        if kind in ("delete", "replace"):
            merged += _unasked(_lost(old[start:end], written), about)
    # Where no lost line shares a word with a request to remove, the model's choice is all there is to go by.
    return "\n".join(new if about and merged == old else merged)


def undo_stray_changes(before: str, after: str, request: str) -> str:
    """Where lines changed in place, and the request speaks of some, the others go back."""
    old, new, about = before.split("\n"), after.split("\n"), words(request)
    if len(old) != len(new) or set(old) == set(new):
        return after
    changed = {
        index: words(f"{old[index]} {new[index]}") for index in range(len(old)) if old[index] != new[index]
    }
    stray = {index for index, said in changed.items() if said and not said & about}
    if stray == set(changed):
        return after
    return "\n".join(old[index] if index in stray else line for index, line in enumerate(new))


def loses_text(before: str, after: str) -> bool:
    return not Counter(re.findall(r"\w+", before)) <= Counter(re.findall(r"\w+", after))


def _repeats_itself(old: list[str], new: list[str]) -> bool:
    """Every line still stands, changed or not, and then some of them come again."""
    again = new[len(old) :]
    in_place = all(get_close_matches(one, [other]) for one, other in zip(old, new, strict=False))
    return in_place and new[: len(old)] != old and set(again) <= set(old) and old[-1] not in again


def _lost(old: list[str], written: list[str]) -> list[str]:
    """The end of `old` that `written` does not stand for."""
    if not written:
        return old
    alike = [old.index(near) for line in written if line.strip() for near in get_close_matches(line, old, 1)]
    for index in range(max(alike) + 1 if alike else len(written), len(old)):
        if not old[index][:1].isspace():  # an indented line may have been folded into the new ones
            return old[index:]
    return []


def _unasked(lines: list[str], about: set[str]) -> Iterator[str]:
    """A line that the request mentions stays out, with what is indented below it."""
    removed_depth = None
    for line in lines:
        depth = len(line) - len(line.lstrip())
        if removed_depth is not None and (depth > removed_depth or line.strip() in ("", "}", "},")):
            continue
        removed_depth = depth if words(line) & about else None
        if removed_depth is None:
            yield line
