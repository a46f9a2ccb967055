"""Whether a small script only computes and prints. Whatever these readers cannot follow counts as no."""

import re

_SED_BRACKET = r"\[\^?+\]?+(?:\[:[a-z]+:\]|(?!\[[:.=])[^\]\n])*+\]"
_SED_ADDRESS = rf"(?:[0-9$+~]++|/(?:\\.|{_SED_BRACKET}|[^/\\\[\n])*+/[IM]*+)"
_SED_COMMAND = (
    rf"[\s;]*+(?:{_SED_ADDRESS}(?: *, *{_SED_ADDRESS})?)?[ !]*+"
    r"(?:[{}]|#.*+|[aic][ \\].*+"  # blocks, comments and text that runs to the end of the line
    r"|(?:[pPdDnNgGhHxzF=]|[lqQ] *\d*|[:btT] *\w*+|y/[^/\\\n]*/[^/\\\n]*/"
    rf"|s(?P<end>[/|,#@:!%~_+=])(?:\\.|{_SED_BRACKET}|(?!(?P=end))[^\\\[\n])*+(?P=end)"
    r"(?:\\.|(?!(?P=end))[^\\\n])*+(?P=end)[gpiImM\d]*+"
    r") *+(?=[;}\n]|\Z))"
)

_AWK_TOKEN = r'"(?:\\.|[^"\\\n])*+"|#.*|\w+|\|\||\+\+|--|\\\n|>=|[^ \t]'
# Awks disagree on whether a slash inside brackets ends the regex, so that does not match.
_AWK_REGEX = r"/(?:\\.|\[\^?+\]?+(?:\\.|\[:[a-z]+:\]|[^\[\]/\\\n])*+\]|[^/\\\[\n])*+/"
_AWK_BEFORE_REGEX = ("print", "printf", "return", "||", ">=", *"\n{};(,!~=?:&<>")
_AWK_BEFORE_EITHER = ("length", "else", "do", "in", "exit", "case")
_AWK_REFUSED = ("|", "@", '"', "\\")


def sed_only_prints(script: str) -> bool:
    """Every command is one that edits the stream: not e, r, R, w or W, nor `s` with those flags."""
    command = re.compile(_SED_COMMAND)
    script = script.rstrip("; \t\n")
    position = 0
    while position < len(script):
        match = command.match(script, position)
        if not match:
            return False
        position = match.end()
    return True


def _awk_tokens(script: str) -> list[str] | None:
    token, regex = re.compile(_AWK_TOKEN), re.compile(_AWK_REGEX)
    tokens = ["\n"]
    position = 0
    while match := token.search(script, position):
        last = tokens[-1]
        if match[0] == "/" and last in _AWK_BEFORE_REGEX:
            match = regex.match(script, match.start())
        elif match[0] == "/" and (last in _AWK_BEFORE_EITHER or not re.fullmatch(r"\w+|\]", last)):
            # This may divide or open a regex. Only with no later slash is it sure to divide.
            match = None if "/" in script[match.end() :] else match
        if not match:
            return None
        position = match.end()
        if not match[0].startswith(("#", "\\\n")):
            tokens.append(match[0])
    return tokens


def awk_only_prints(script: str) -> bool:
    """It has no pipe, no redirected print, and no way to reach commands, other files or the environment."""
    tokens = _awk_tokens(script)
    if tokens is None or re.search(r"system|getline|ENVIRON|ARGV|SYMTAB", script):
        return False
    printing, depth = False, 0
    for token in tokens:
        if token in _AWK_REFUSED or (printing and token == ">" and depth <= 0):
            return False
        if token in ("print", "printf"):
            printing, depth = True, 0
        elif token in (";", "}"):
            printing = False
        depth += (token == "(") - (token == ")")
    return True


def jq_only_prints(script: str) -> bool:
    """It reads neither the environment nor a module."""
    return not re.search(r"(?<![.\w])(?:env|ENV|import|include|modulemeta)\b", script)


def yq_only_prints(script: str) -> bool:
    return jq_only_prints(script) and not re.search(r"(?<![.\w])(?:load|strenv|env|eval|system)", script)


def printf_only_prints(template: str) -> bool:
    """The shell's `%n` assigns to a variable."""
    return not re.search(r"%[^a-zA-Z%]*+[hjlLtz]*n", template)
