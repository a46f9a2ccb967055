"""Picks out, among many paths, the few that a rule or a guarded name could cover.

Judging one path takes far longer than listing it. A clue is text that every covered path holds, so a plain
search clears nearly all of them at once. It decides nothing: a suspect is then judged as any path is.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import compress, groupby

from roost.policy.paths import KEY_FOLDERS, SENSITIVE_NAMES, AnyPath, PathPolicy, within
from roost.policy.rules import Rule
from roost.system.filenames import rooted, slashed

_START = "\0"  # stands before each path, and before a clue that must begin one


def of_rules(rules: Iterable[Rule], folder: str) -> set[str]:
    """For a path below `folder` that one of the rules covers."""
    found, top = set(), rooted(folder)
    for rule in rules:
        for pieces in rule.path.pieces if rule.path else ():
            found |= {clue for form in rule.mirrored(top) for clue in of_pieces(pieces, form)}
        inner = (root for root in rule.mirrors if not f"{top}/".startswith(f"{root}/"))
        found |= {clue for root in inner for clue in of_pieces([root], top)}  # other names count in there
    return found


def of_guarded(paths: PathPolicy, folder: str) -> set[str]:
    """For a path below `folder` that is protected or looks secret."""
    places: list[AnyPath] = ["/proc", *paths.sensitive_places]
    if paths.is_protected(folder) or not within(folder, [paths.home]):
        places.append(paths.home)
    starts = [[slashed(place)] for place in places] + [["", f"/{name}/"] for name in KEY_FOLDERS]
    return of_names(SENSITIVE_NAMES).union(*(of_pieces(pieces, folder) for pieces in starts))


def of_pieces(pieces: Sequence[str], folder: str) -> set[str]:
    """For a path below `folder` that starts with the first piece and holds the rest. Empty if none can."""
    first, *rest = (piece.casefold() for piece in pieces)
    above = folder.casefold().rstrip("/") + "/"
    if not (first.startswith(above) or above.startswith(first)):
        return set()
    start = _START + first[len(above) :] if len(first) > len(above) else ""
    return {max([start, *(_beyond(above, piece) for piece in rest)], key=len)}


def of_names(patterns: Iterable[str]) -> set[str]:
    """For a path whose last name fits one of these, in which `*` is the only wildcard."""
    found = {max(pattern.casefold().split("*"), key=len) for pattern in patterns}
    return {clue for clue in found if not any(other in clue for other in found - {clue})}


def _beyond(above: str, piece: str) -> str:
    """The part of a piece that the folder's own path cannot supply."""
    if piece in above:
        return ""
    ends = (slash.end() for slash in re.finditer("/", piece))
    return piece[max((end for end in ends if above.endswith(piece[:end])), default=0) :]


class Clues:
    def __init__(self, clues: Iterable[str]) -> None:
        # A search is quick only while its alternatives begin alike.
        alike = groupby(sorted(clues), key=lambda clue: clue[:1])
        self._searches = [re.compile("|".join(map(re.escape, group))).search for _, group in alike]

    def suspects(self, names: Sequence[str]) -> set[str]:
        """`names` are paths from the folder that the clues were made for."""
        text = _START.join(["", *names]).casefold()
        if not (fruitful := [search for search in self._searches if search(text)]):
            return set()
        folded = [_START + name for name in text.split(_START)[1:]]
        return {name for search in fruitful for name in compress(names, map(search, folded))}
