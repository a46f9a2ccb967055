"""Turns source text into the arguments that bash would pass.

The grammar finds statements well but cuts words differently from bash, and misses substitutions in
here-documents, backquotes and parameter expansions. So words are read here, from the source.
"""

import os
import re
from itertools import accumulate
from typing import Protocol

from roost.policy.shell.patterns import Piece, expand_braces, expand_glob
from roost.policy.shell.state import Outcome, State, Stream, Word
from roost.policy.shell.syntax import Syntax

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
ESCAPES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class Shell(Protocol):
    """What words need from the walk over a line."""

    syntax: Syntax

    def script(self, text: str, state: State, stdin: Stream) -> Outcome: ...

    def doubt(self, text: str) -> None: ...


def unescape(text: str) -> str:
    """Decode backslash escapes as `$'...'` does."""

    def decode(escape: re.Match[str]) -> str:
        code = escape[1]
        if code[0] in "01234567":
            return chr(int(code, 8) & 0xFF)
        if len(code) == 1:
            return ESCAPES.get(code, escape[0])
        if code[0] == "c":
            return chr(ord(code[1]) & 0x1F)
        point = int(code[1:], 16)
        return chr(point) if point < 0xD800 or 0xE000 <= point <= 0x10FFFF else "\ufffd"

    digits = "[0-9a-fA-F]"
    pattern = rf"(?s)\\([0-7]{{1,3}}|x{digits}{{1,2}}|u{digits}{{1,4}}|U{digits}{{1,8}}|c.|.)"
    return re.sub(pattern, decode, text).partition("\0")[0]


class Reader:
    """Reads one stretch of source, handing each substitution in it to the shell."""

    def __init__(self, text: str, shell: Shell, state: State, stdin: Stream) -> None:
        self.text, self.shell, self.state, self.stdin = text, shell, state, stdin
        self.at = 0

    def words(self, *, in_test: bool = False) -> list[Word]:
        """The arguments. Inside `[[ ]]`, operators only separate words."""
        words: list[Word] = []
        while self.at < len(self.text):
            if self._take(r"(?:[ \t]|\\\n)+"):
                continue
            if pieces := self._word():
                for variant in expand_braces(pieces, self.shell.syntax):
                    words += [self._finish(field) for field in _fields(self._tilde(variant))]
            elif self._take(r"[\n;&|<>()]") and not in_test:
                self.shell.doubt(self.text)
        return words

    def value(self) -> Word:
        """The text as one word that is neither split nor globbed, as on the right of an assignment."""
        pieces = self._tilde(self._word())
        if self.at < len(self.text):
            self.shell.doubt(self.text)
            self.words(in_test=True)
        return _join(pieces)

    def document(self) -> Word:
        """The text as the body of a here-document whose delimiter is not quoted."""
        return _join(self._quoted(""))

    def arithmetic(self) -> None:
        """Bash evaluates the value of each variable in turn, so anything but a number may hide a command."""
        expression = self.document()
        names = re.findall(rf"(?<!\w){NAME}", expression.text)
        values = [self.state.variables.get(name, "?") for name in names]
        assigns = re.search(r"(?<![=!<>])=(?!=)|<<=|>>=|\+\+|--", expression.text)
        if assigns or not expression.known or not all(value.isdigit() for value in values):
            self.shell.doubt(self.text)
            for value in (expression.text, *values) if expression.known else ():
                Reader(value, self.shell, self.state, self.stdin).document()

    def _take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def _word(self) -> list[Piece]:
        pieces: list[Piece] = []
        while self.at < len(self.text):
            if found := self._take(r"[^ \t\n;&|<>()'\"\\$`{},]+|[{},]"):
                pieces.append(Piece(found[0], bare=True))
            elif found := self._take(r"\\(.?)"):
                pieces += [] if found[1] == "\n" else [Piece(found[1] or "\\")]
            elif found := self._take(r"'([^']*)'"):
                pieces.append(Piece(found[1]))
            elif found := self._take(r"\$'((?:[^'\\]|\\.)*)'"):
                pieces.append(Piece(unescape(found[1])))
            elif self._take(r'\$?"'):
                pieces += self._quoted('"')
            elif self._take("'"):
                self.shell.doubt(self.text)
            elif self.text.startswith(("$", "`", "<(", ">("), self.at):
                pieces.append(self._expansion(quoted=False))
            else:
                break
        return pieces

    def _quoted(self, closing: str) -> list[Piece]:
        pieces = [Piece("")]
        while self.at < len(self.text):
            if closing and self._take(closing):
                return pieces
            if found := self._take(rf"\\([$`\\\n{closing}])"):
                pieces.append(Piece(found[1].strip("\n")))
            elif found := self._take(rf"[^$`\\{closing}]+|\\"):
                pieces.append(Piece(found[0]))
            else:
                pieces.append(self._expansion(quoted=True))
        if closing:
            self.shell.doubt(self.text)
        return pieces

    def _expansion(self, *, quoted: bool) -> Piece:
        start = self.at
        with self.shell.syntax:
            if found := self._take(rf"\$(?:({NAME}|[0-9@*#?$!-])|\{{({NAME}|[0-9]+)\}})"):
                result = Stream(self._variable(found[1] or found[2]))
            elif found := self._take(r"`((?:[^`\\]|\\.)*)`"):
                result = self._run(re.sub(r'\\([$`\\"])' if quoted else r"\\([$`\\])", r"\1", found[1]))
            elif self._take(r"[$<>]\("):
                result = self._substitution(start)
            elif self._take(r"\$\{"):
                result = self._parameter()
            elif self._take(r"\$(?!\[|\\\n)"):
                return Piece("$")
            else:
                self.at += 1
                self.shell.doubt(self.text)
                result = Stream()
        if result.text is None or self.text[start] in "<>":
            return Piece(self.text[start : self.at], unknown=result)
        return Piece(result.text, splits=not quoted)

    def _variable(self, name: str) -> str | None:
        if name == "PWD" and name not in self.state.variables:
            folder, *others = self.state.folders
            return str(folder) if folder and not others else None
        return self.state.variables.get(name)

    def _run(self, script: str) -> Stream:
        output = self.shell.script(script, self.state, self.stdin).output
        return Stream(output.text and output.text.rstrip("\n"), output.listed, output.downloaded)

    def _substitution(self, start: int) -> Stream:
        end = self.shell.syntax.substitution_end(self.text, start + 1)
        if end is None:
            self.shell.doubt(self.text)
            end = len(self.text) + 1
        inner, self.at = self.text[self.at : end - 1], min(end, len(self.text))
        if self.text[start] == "$" and inner.startswith("(") and inner.endswith(")"):
            Reader(inner[1:-1], self.shell, self.state, self.stdin).arithmetic()
            depths = accumulate((char == "(") - (char == ")") for char in inner[:-1])
            if all(depths):  # unlike $((a) | (b)), which is a command
                return Stream()
        return self._run(inner)

    def _parameter(self) -> Stream:
        """Read the rest of `${...}`. Forms that assign, or evaluate a value as code, are not understood."""
        head = self._take(rf"#?({NAME}|[0-9@*]+)(?:\[[0-9@*]+\])?(:?[-+?]|[#%/^,]|[: 0-9-]*(?=\}}))")
        if not head:
            self.shell.doubt(self.text)
        while not self._take(r"\}"):
            if self.at >= len(self.text):
                self.shell.doubt(self.text)
                break
            if self._take('"'):
                self._quoted('"')
            elif self._take("'"):  # whether it quotes depends on the operator and on the quotes around
                self.shell.doubt(self.text)
            elif not self._take(r"\\.?|[^$`\\}'\"<>]+|[<>](?!\()"):
                self._expansion(quoted=True)
        if head and head[2] in (":-", "-", ":?", "?") and head[0] == head[1] + head[2]:
            return Stream(self._variable(head[1]) or None)
        return Stream()

    def _tilde(self, pieces: list[Piece]) -> list[Piece]:
        found = re.match(rf"({NAME}=)?~([^/]*)", pieces[0].text) if pieces and pieces[0].bare else None
        if not found or (found.end() == len(pieces[0].text) and len(pieces) > 1):
            return pieces
        if found[2] in ("", "+"):
            folder = self._variable("PWD" if found[2] else "HOME")
        else:
            folder = os.path.expanduser("~" + found[2])
        known = folder is not None and not folder.startswith("~")
        home = Piece(folder) if folder and known else Piece("~" + found[2], unknown=Stream())
        return [Piece(found[1] or ""), home, Piece(pieces[0].text[found.end() :], bare=True), *pieces[1:]]

    def _finish(self, pieces: list[Piece]) -> Word:
        word = _join(pieces)
        active = "".join(piece.text for piece in pieces if piece.bare or piece.splits)
        if not word.known or not re.search(r"[*?]|\[.*\]", active):
            return word
        self.shell.syntax.spend(20)
        pattern = "".join(
            p.text if p.bare or p.splits else re.sub(r"[*?[]", r"[\g<0>]", p.text) for p in pieces
        )
        matches: list[str] = []
        for folder in self.state.folders:
            found = expand_glob(pattern, folder) if folder else None
            if found is None:
                return Word(word.text, known=False)
            matches += found
        return Word(word.text, matches=tuple(dict.fromkeys(matches)))


def _fields(pieces: list[Piece]) -> list[list[Piece]]:
    fields: list[list[Piece]] = [[]]
    for piece in pieces:
        if not piece.splits:
            fields[-1].append(piece)
            continue
        for index, part in enumerate(re.split(r"[ \t\n]+", piece.text)):
            if index:
                fields.append([])
            if part:
                fields[-1].append(Piece(part, splits=True))
    return [field for field in fields if field]


def _join(pieces: list[Piece]) -> Word:
    text = "".join(piece.text for piece in pieces)
    sources = [piece.unknown for piece in pieces if piece.unknown]
    if not sources:
        return Word(text)
    if sum(bool(piece.text) for piece in pieces) == 1:
        return Word(text, known=False, source=sources[0])
    return Word(text, known=False, source=Stream(downloaded=any(source.downloaded for source in sources)))
