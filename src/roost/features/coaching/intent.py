"""What kind of work a request asks for, from its English wording.

A model of this size labels only about three requests in five correctly, even with examples.
"""

import re
from typing import Literal

Intent = Literal["question", "edit", "command"]

MAX_REQUEST = 1500  # characters; a longer one is no single step


def _set(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"\b(?:{pattern})" for pattern in patterns))


_STORING = _set("create make put save write")  # what becomes of a result, whether written or computed
_EDITING = _STORING | _set(
    "add adjust append bump change combine comment convert correct decrease define delete disable drop edit",
    "enable fill fix format generate implement increase insert join lower mark merge modify move point",
    "prepend raise reduce refactor remove rename repair replace rewrite set swap switch sync take tick",
    "translate turn uncomment update use amend bring extend flip pin restore revert shorten",
)
_RUNNING = _set(
    "archive back chmod clean clear clone commit compile compress copy count decompress dedupe deduplicate",
    "duplicate execute extract gzip install link pack run sort symlink tar tidy touch unpack untar unzip zip",
)
_ASKING = _set(
    "are check describe did do does explain find give how is list look read see show summarise summarize",
    "tell what when where which who whom whose why cat compare open print report review search",
)
_FILLING = _set(
    "all and any can could file files for from has have into its just line lines more need not one only our",
    "out please should that the there this was with you",
)

_QUOTED = re.compile(r"`[^`]+`|\"[^\"]+\"|“[^”]+”|(?<!\w)'[^']+'(?!\w)")
_CLAUSE = re.compile(r"[.!?;:,](?:\s+|$)|\n|\s(?:and|then|but|so|-|–|—)\s")
_POLITE = re.compile(
    r"^(?:(?:please|just|now|also|and|then|so|but|(?:can|could|would|will) you|let's|go ahead|help me"
    r"|(?:i|we)(?: need| want|'d like| would like)(?: you)? to)\s+)+"
)
_PLACES = r"(?:files?|folders?|director(?:y|ies))\b"

_BROKEN = _any(r"fail|crash|broke|bugs?\b|red\b|pass(?:es|ing)?\b|\w*error|exception|wrong|work\b")
_MENDING = _any(
    r"fix|repair|debug|correct\b|update\b|sort (?:it |that |this )?out\b",
    r"(?:get|make) .*\b(?:pass|work|green|run)",
)
_WHOLE_FILES = _any(
    r"executable|permissions?\b|read-only|symlink|symbolic link|tarball|sorted|duplicates",
    r"(?:create|make|add) (?:\S+ ){0,3}?(?:folders?|director(?:y|ies)|copy|backup|archive)\b",
    rf"(?:delete|remove|move|rename) (?:(?!from |in |line)\S+ ){{0,4}}?{_PLACES}",
    r"(?:delete|remove|move|rename) (?:the |all |every )?[\w*./-]*(?:\.\w+|/)(?!\S* (?:from|in) \S+\.\w)",
)
_COMPUTED = _any(
    r"(?:how many|number of) (?:\S+ ){0,2}?(?:lines|files|rows|words|times|folders|characters|bytes)\b",
    r"(?:larg|bigg|small|new|old)est file|file\b.*\b(?:larg|bigg|small)est",
    r"(?:sum|total|average)\b.*\bcolumn",
    rf"list (?:\S+ ){{0,3}}?{_PLACES}|git [a-z]",
)
_PART_OF_A_FILE = _any(r"copy the (?:[^\s.]+ )+from \S+\.\w|sort (?:it |that |this )?out\b")
_REPLACING = _any(
    r"renam|replac|from \S+ to ",
    r"(?:everywhere|throughout|wherever|across|(?:all|both|each|every) (?:\S+ )?(?:file|page|use|call|ref))",
)
_REMOVAL = _any(r"remove|delete|drop|strip|cut\b|out of|no longer|any ?more|duplicate")


def intent_of(request: str) -> Intent | None:
    if len(request) > MAX_REQUEST or re.search(r"(?m)^</\w+>$", request):
        return None  # it brings material of its own, such as an attachment or a checklist
    plain, verbs = _plain(request), _verbs(request)
    if "://" in plain and not verbs & _EDITING:
        return None
    if _WHOLE_FILES.search(plain) and verbs & (_EDITING | _RUNNING):
        return "command"
    if "move" in verbs:
        return None  # text that leaves one place for another is two changes, and must not be lost between
    if is_repair(request) or _PART_OF_A_FILE.search(plain):
        return "edit"
    if _COMPUTED.search(plain) or (verbs & _RUNNING and verbs & _EDITING <= _STORING):
        return "command"
    if verbs & _EDITING:
        return "edit"
    if "?" in plain or verbs & _ASKING or re.search(r"\bi need\b", plain):
        return "question"
    return (
        "edit" if re.search(r"\b(?:should|needs? to|must|typo|misspel|instead|out of date)", plain) else None
    )


def is_repair(request: str) -> bool:
    """Something does not work, and the user wants it to."""
    plain = _plain(request)
    return bool(_BROKEN.search(plain) and _MENDING.search(plain))


def is_replacement(request: str) -> bool:
    return bool(_REPLACING.search(_plain(request)))


def only_adds(request: str) -> bool:
    changes = _verbs(request) & _EDITING
    return bool(changes) and changes <= {"add", "append", "insert"} and not is_repair(request)


def asks_removal(request: str) -> bool:
    return bool(_REMOVAL.search(_plain(request)))


def words(text: str) -> set[str]:
    """The words that tell one line or file from another, cut to a rough stem."""
    found = set(re.findall(r"[^\W_]{3,}|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()))
    telling = found - _EDITING - _ASKING - _FILLING
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word) for word in telling}


def _plain(request: str) -> str:
    """Quoted text is what the work is about, not what it is. A quoted name stays."""
    unquoted = _QUOTED.sub(lambda quoted: "it" if " " in quoted[0] else quoted[0][1:-1], request)
    return unquoted.lower().replace("get rid of", "remove")


def _verbs(request: str) -> set[str]:
    """The word that opens each clause."""
    clauses = (_POLITE.sub("", clause.strip()) for clause in _CLAUSE.split(_plain(request)))
    return {clause.split()[0].removesuffix("'s") for clause in clauses if clause}
