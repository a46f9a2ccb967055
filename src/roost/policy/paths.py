"""The one path policy. Its predicates take paths whose links are resolved."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase, translate
from functools import cached_property, lru_cache
from pathlib import Path

from roost.policy.rules import READERS, WRITERS, Rules
from roost.settings.config import Config
from roost.settings.copies import FOLDER as COPIES
from roost.settings.sections import scripts
from roost.system import WINDOWS
from roost.system.filenames import admit, folded, resolved, slashed

SENSITIVE_NAMES = (
    *(".env", ".env.*", ".envrc", "*.pem", "*.key", "*.p12", "*.pfx", "*.secrets", "*.keychain*"),
    *("id_rsa*", "id_ed25519*", "id_ecdsa*", "id_dsa*", "tokens.json", "credentials.json"),
    *(".netrc", ".pgpass", ".pypirc", ".git-credentials", ".ssh", ".aws", ".gnupg"),
)
PUBLIC_CERTIFICATES = ("cacert.pem", "roots.pem")  # HTTP libraries ship these, and fail without them
KEY_FOLDERS = frozenset({".ssh", ".aws", ".gnupg"})
AGENT_NAMES = (".git", ".roost", ".claude", ".mcp.json")

_SENSITIVE_NAME = "|".join(map(translate, SENSITIVE_NAMES))
_HARMLESS_ENDINGS = (".example", ".sample", ".template", ".pub")
_PROTECTED = (
    *("token", "credentials.yaml", "roost.db", "roost.db-wal", "roost.db-shm", "trust.json"),
    *("logs", "traces", "run", "checkpoints", "secrets", "browser", "history", "sync"),
)
_SENSITIVE_PLACES: tuple[str, ...] = (
    *(".ssh", ".aws", ".gnupg", ".azure", ".kube", ".docker/config.json", ".netrc", ".npmrc", ".pypirc"),
    *(".pgpass", ".git-credentials", ".config/gh", ".config/gcloud", ".local/share/keyrings", ".claude.json"),
    *(".claude/.credentials.json", ".codex/auth.json", ".shannon/config.yaml", ".tah/settings.json"),
    *(".cache/huggingface/token", ".cargo/credentials.toml", "Library/Keychains"),
    *(".config/temporalio", "Library/Application Support/temporalio"),
)
if WINDOWS:
    _SENSITIVE_PLACES += (
        *("_netrc", "AppData/Roaming/gcloud", "AppData/Roaming/GitHub CLI", "AppData/Roaming/gnupg"),
        *("AppData/Roaming/Microsoft/Credentials", "AppData/Local/Microsoft/Credentials"),
        *("AppData/Roaming/Microsoft/Protect", "AppData/Roaming/postgresql", "AppData/Roaming/temporalio"),
    )
_PROJECT_CODE = ("pyproject.toml", "tools", "plugins", "lib", ".venv")

AnyPath = str | Path


def within(path: AnyPath, places: Iterable[AnyPath]) -> bool:
    text = f"{folded(path)}/"
    return any(text.startswith(f"{place}/") or place == "/" for place in map(folded, places))


def real(path: AnyPath) -> Path:
    return Path(resolved(path))


@lru_cache(maxsize=4096)
def sensitive_name(name: str) -> bool:
    name = name.lower()
    return not name.endswith(_HARMLESS_ENDINGS) and re.match(_SENSITIVE_NAME, name) is not None


def user_home_of(config: Config) -> Path:
    return _own(config.environ.get("HOME") or Path.home())


def _own(place: AnyPath) -> Path:
    """One that the user's own settings name."""
    admit(place)
    return real(place)


class PathPolicy:
    def __init__(self, config: Config, rules: Rules, readable: Sequence[Path]) -> None:
        """`readable` is what belongs to the workspace for reading alone."""
        self.home, self.root, self.user_home = config.home, config.cwd, user_home_of(config)
        admit(self.home)
        self._config, self.environ = config, config.environ
        allowed = config.settings.permissions.allowed_dirs
        places = [
            self._place(folder, name)
            for name in allowed
            for folder in config.anchored("permissions.allowed_dirs", name)
        ]
        self.copy = copy = config.copy
        self.originals = tuple(Path(each.origin) for each in config.copies)
        inputs = (Path(name) for each in config.copies for name in each.inputs)
        self.writable = (self.root, *(place for place in places if not copy or within(place, [copy.root])))
        self.readable = (self.root, *places, *map(real, readable), *self.originals, *inputs)
        if copy:
            self.readable += (Path(copy.root),)
        self.protected = tuple(self.home / name for name in _PROTECTED)
        if not copy:  # they hold files that a rule may deny under their own names
            self.protected += (self.home / COPIES,)
        self.sensitive_places = tuple(self.user_home / name for name in _SENSITIVE_PLACES)
        self.rules = rules

    @cached_property
    def agent_files(self) -> tuple[Path, ...]:
        files = [real(self.root / name) for name in AGENT_NAMES]
        for key, entries in scripts(self._config.settings):
            places = ((entry, folder) for entry in entries for folder in self._config.anchored(key, entry))
            files += (self._place(folder, file) for entry, folder in places for file in entry.files(folder))
        if self.copy:  # programs outside the sandbox, such as a hook, may run what is there
            files += (Path(self.copy.root, name) for name in (".git", *self.copy.environments))
        projects = (folder.path for folder in self._config.folders if folder.project)
        return (*files, *(real(folder / name) for folder in projects for name in _PROJECT_CODE))

    @cached_property
    def rule_places(self) -> tuple[Path, ...]:
        rules = (rule for rule in self.rules.deny if rule.entry.tool in READERS | WRITERS)
        return tuple(Path(rule.path.place) for rule in rules if rule.path)

    def is_protected(self, path: AnyPath) -> bool:
        text = slashed(path)
        if text.startswith("/proc/"):  # Roost's own process holds the keys
            return text.endswith(("/environ", "/mem"))
        lowered, home = text.lower(), slashed(self.home).lower()
        if not within(lowered, [home]):
            return False
        name = lowered[len(home) + 1 :].split("/")[0]  # a glob, if it matches no file yet
        if name == COPIES:
            return not within(text, (copy.root for copy in self._config.copies))
        return not name or any(fnmatchcase(known, name) for known in _PROTECTED)

    def denied(self, path: AnyPath, write: bool = False) -> bool:
        return any(rule.covers_path(str(path), write=write) for rule in self.rules.deny)

    def sensitive(self, path: AnyPath) -> bool:
        """A secret by its name or place, unless an allow rule names it."""
        return self.looks_secret(path) and not self.named(path, write=False)

    def looks_secret(self, path: AnyPath) -> bool:
        *folders, name = self._below_root(path).split("/")
        in_key_folder = not KEY_FOLDERS.isdisjoint(folders)
        at_home = within(path, [self.user_home]) and within(path, self.sensitive_places)
        return sensitive_name(name) or in_key_folder or at_home

    def configures_agent(self, path: AnyPath) -> bool:
        if self.copy:
            at_work = within(path, [self.copy.root])
        else:
            at_work = within(self.root, [self.home / "workspaces"]) and within(path, [self.root])
        if within(path, [self.home]) and not at_work:
            return True
        return not set(AGENT_NAMES).isdisjoint(self._below_root(path).lower().split("/")) or within(
            path, self.agent_files
        )

    def named(self, path: AnyPath, *, write: bool) -> bool:
        """Whether an allow rule singles out this guarded path. One such as `src/*` covers it by accident."""
        for rule in self.rules.allow:
            if rule.path and rule.covers_path(str(path), write=write):
                meant = os.path.join(
                    rule.path.place, os.path.basename((rule.entry.pattern or "").rstrip("*"))
                )
                if any(self.looks_secret(p) or self.configures_agent(p) for p in (rule.path.place, meant)):
                    return True
        return False

    def _below_root(self, path: AnyPath) -> str:
        """A workspace may itself lie under a guarded name."""
        text, root = folded(path), folded(self.root)
        return text.removeprefix(f"{root}/") if text != root else ""

    def _place(self, folder: Path, written: str) -> Path:
        at_home = written == "~" or slashed(written[:2]) == "~/"
        return _own(self.user_home / written[2:] if at_home else folder / written)
