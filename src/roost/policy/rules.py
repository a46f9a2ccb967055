"""Permission rules, compiled for one workspace."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from roost.policy.patterns import PathPattern, Wildcard, command_wildcards
from roost.protocol.tool_names import also_named
from roost.settings.rule_syntax import parse_rule, spell
from roost.settings.schema import RuleEntry

if TYPE_CHECKING:
    from roost.policy.glob_pattern import GlobPattern
from roost.system.filenames import rooted

Verdict = Literal["allow", "ask", "deny"]

# A path rule on any tool of a family binds every tool, the shell too.
READERS = frozenset({"read_file", "list_files", "glob", "grep"})
WRITERS = frozenset({"write_file", "edit_file", "apply_patch", "notebook_edit"})


class Rule(Struct, frozen=True):
    verdict: Verdict
    entry: RuleEntry
    tools: Wildcard
    texts: tuple[Wildcard, ...]  # the pattern, for a command or a call's main argument
    path: "PathPattern | GlobPattern | None"
    mirrors: tuple[str, ...] = ()  # a folder and its copies, innermost first: it holds alike in each

    @classmethod
    def of(cls, verdict: Verdict, written: str | RuleEntry, root: str, user_home: str) -> "Rule":
        entry, tightens = parse_rule(written), verdict != "allow"
        path: PathPattern | GlobPattern | None = None
        if entry.pattern and (entry.glob or entry.unless):
            from roost.policy import glob_pattern

            path = glob_pattern.GlobPattern.of(
                entry.pattern, entry.unless, root, user_home, tightens=tightens
            )
        elif entry.pattern and entry.tool != "bash":
            path = PathPattern.of(entry.pattern, root, user_home, tightens=tightens)
        return cls(verdict, entry, Wildcard.of(entry.tool), command_wildcards(entry.pattern or "*"), path)

    def __str__(self) -> str:
        return spell(self.entry)

    def names(self, tool: str) -> bool:
        """`mcp__SERVER` names all of that server's tools."""
        is_server = self.entry.tool.startswith("mcp__") and tool.startswith(self.entry.tool + "__")
        return is_server or any(map(self.tools.matches, also_named(tool)))

    def matches_text(self, texts: Iterable[str]) -> bool:
        return any(wildcard.matches(text) for text in texts for wildcard in self.texts)

    def covers_path(self, path: str, *, write: bool, tool: str = "") -> bool:
        if self.path is None or not self.binds(write=write, tool=tool):
            return False
        return any(map(self.path.matches, self.mirrored(rooted(path))))

    def binds(self, *, write: bool, tool: str = "") -> bool:
        """What may not be read may not be changed either, since an edit shows the text around it."""
        if self.entry.tool in READERS:
            return not write or self.verdict != "allow"
        if self.entry.tool in WRITERS and self.entry.tool != "notebook_edit":  # it changes only notebooks
            return write
        return self.names(tool)

    def mirrored(self, path: str) -> Iterable[str]:
        for root in self.mirrors:
            if f"{path}/".startswith(f"{root}/"):
                return (other + path.removeprefix(root) for other in self.mirrors)
        return (path,)


class Rules(Struct, frozen=True):
    allow: tuple[Rule, ...]
    ask: tuple[Rule, ...]
    deny: tuple[Rule, ...]
