"""Whether a small script only computes and prints. Whatever these readers cannot follow counts as no."""

import re

# A bracket expression that holds the delimiter ends in different places for GNU and BSD, so it is refused.
_BRACKET = r"\[\^?+\]?+(?:\[:[a-z]+:\]|(?!{end}|\[[:.=])[^\]\n])*+\]"
_REGEX = rf"(?:\\.|{_BRACKET}|(?!{{end}})[^\\\[\n])*+"
_SLASHED = "/" + _REGEX.format(end="/") + "/"

_SED_ADDRESS = rf"(?:[0-9$+~]++|{_SLASHED}[IM]*+)"
_SED_COMMAND = (
    rf"[\s;]*+(?:{_SED_ADDRESS}(?: *, *{_SED_ADDRESS})?)?[ !]*+(?:[{{}}]|\#.*+|[aic][ \\][^\n]*+|(?:"
    r"[pPdDnNgGhHxzF=]|[lqQ] *\d*|[:btT] *\w*+(?!\})"
    rf"|[sy](?P<end>[/|,#@:!%~_+=]){_REGEX.format(end='(?P=end)')}(?P=end)"
    r"(?:\\.|(?!(?P=end))[^\\\n])*+(?P=end)[gpiImM\d]*+"
    r") *+(?=[;}\n]|\Z))"
)
_AWK_TOKEN = r'"(?:\\.|[^"\\\n])*+"|#.*|\w+|\|\||&&|>=|\+\+|--|\\\n|[^ \t]'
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
    token, regex = re.compile(_AWK_TOKEN), re.compile(_SLASHED)
    tokens = ["\n"]
    position = 0
    while match := token.search(script, position):
        if match[0] == "/":
            last = tokens[-1]
            if last in ("print", "printf", "return") or last in ("&&", "||", *"\n{};(,!~=?:"):
                match = regex.match(script, match.start())
            elif not re.fullmatch(r"\d+|\w\w?", last) or last in ("do", "in"):
                # Awks differ on whether this divides or opens a regex.
                match = None if _may_hide_code(script[match.end() :]) else match
            if not match:
                return None
        position = match.end()
        if not match[0].startswith(("#", "\\\n")):
            tokens.append(match[0])
    return tokens


def _may_hide_code(rest: str) -> bool:
    """Whether reading up to the next slash as a regex would move where a string, comment or print ends."""
    between, slash, after = rest.partition("\n")[0].partition("/")
    return bool(slash) and any(mark in between for mark in '"#;{}()') and any(mark in after for mark in ">|(")


def awk_only_prints(script: str) -> bool:
    """It has no pipe, no redirected print, and no way to reach commands, other files or the environment."""
    tokens = _awk_tokens(script)
    if tokens is None or re.search(r"system|getline|ENVIRON|ARGV|SYMTAB", script):
        return False
    printing, depth = False, 0
    for token in tokens:
        if token in _AWK_REFUSED or (printing and token == ">" and depth <= 0):
            return False
        if token.lstrip("0123456789") in ("print", "printf"):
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


def only_local_names(names: str) -> bool:
    """Variables that steer programs (PATH, GIT_PAGER) are upper case, and a subscript can run a command."""
    return all(name.isidentifier() and name.islower() for name in names.split("\n") if name)


def only_strictness_options(names: str) -> bool:
    return set(names.split()) <= {"errexit", "nounset", "pipefail", "xtrace", "+e", "+u", "+x"}
