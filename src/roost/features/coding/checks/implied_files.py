"""The files that decide what a command does although it does not name them, such as a Makefile."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import translate
from itertools import pairwise
from pathlib import Path

import msgspec

from roost.features.coding.checks.shell_words import commands

MAX_READ = 256 * 1024  # characters of a script
MAX_SCRIPTS = 200

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PYTHON = "pyproject.toml setup.cfg tox.ini"
_JS_TESTS = "*.test.[jt]s* *.spec.[jt]s* *.test.[cm][jt]s *.snap"
# Programs: their settings, beside or above the folder where they run; and the tests that they find below it.
_TABLE = {
    "make gmake": (" ".join(_MAKEFILES), ""),
    "npm pnpm yarn bun": ("package.json .npmrc .yarnrc* bunfig.toml", ""),
    "just": ("[jJ]ustfile .justfile", ""),
    "task": ("[tT]askfile*.y*ml", ""),
    "pytest py.test": (f"{_PYTHON} pytest.ini .pytest.ini pytest.toml conftest.py", "test_*.py *_test.py"),
    "unittest": ("", "test*.py"),
    "tox nox": (f"{_PYTHON} tox.toml noxfile.py pytest.ini", "test_*.py *_test.py conftest.py"),
    "hatch poe pdm pyright": ("pyproject.toml hatch.toml pyrightconfig.json", ""),
    "ruff mypy flake8": (f"{_PYTHON} ruff.toml .ruff.toml mypy.ini .mypy.ini .flake8", ""),
    "pre-commit": (".pre-commit-config.yaml", ""),
    "jest vitest mocha": ("package.json jest.config.* vitest.*.* vite.config.* .mocharc*", _JS_TESTS),
    "playwright --test": ("playwright.config.*", _JS_TESTS),
    "tsc eslint": ("tsconfig*.json eslint.config.* .eslintrc* .eslintignore", ""),
    "cargo": ("Cargo.toml build.rs", ""),
    "go": ("go.mod", "*_test.go"),
    "mvn mvnw": ("pom.xml", "*Test.java"),
    "gradle gradlew": ("*.gradle *.gradle.kts gradle.properties", "*Test.java *Test.kt"),
    "rake rspec": ("Rakefile .rspec", "*_spec.rb *_test.rb spec_helper.rb"),
    "cmake ctest": ("CMakeLists.txt CMakePresets.json", ""),
    "composer phpunit": ("composer.json phpunit.xml*", "*Test.php"),
}
_PROGRAMS = {name: entry for names, entry in _TABLE.items() for name in names.split()}
_SHELLS = ("sh", "bash", "zsh", "source", ".")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|tsx|bats")
_MOVES = ("-C", "--directory", "--prefix", "--dir", "--cwd")
_GENERATED = ("__pycache__", "node_modules", "site-packages", "target")


def implied_files(command: str, root: Path) -> set[Path]:
    search = _Search(root)
    search.follow(command, root)
    return search.found


def inside(folder: Path) -> Iterator[Path]:
    return (Path(*pair) for pair in _walk(folder))


def _walk(folder: Path) -> Iterator[tuple[str, str]]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _GENERATED]
        yield from ((parent, name) for name in files)


class _Search:
    """Follows recipes and scripts to the programs that they start. What those work on is not the check."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._followed: set[tuple[str, Path]] = set()
        self._listings: dict[Path, list[tuple[str, str]]] = {}
        self.found: set[Path] = set()

    def follow(self, script: str, base: Path) -> None:
        if (script, base) in self._followed or len(self._followed) >= MAX_SCRIPTS:
            return
        self._followed.add((script, base))
        for words in commands(script):
            if words[0] == "cd" and words[1:]:
                base = _moved(base, words[1])
                continue
            if "/" in words[0]:
                self._script(base / words[0], base)
            for position, word in enumerate(words[:10]):  # past wrappers, as in `uv run python -m pytest`
                self._program(os.path.basename(word), words[position + 1 :], base)

    def _program(self, name: str, arguments: list[str], base: Path) -> None:
        operands = [word for word in arguments if not word.startswith("-")]
        if name in _SHELLS and operands and any(re.fullmatch("-[a-z]*c", word) for word in arguments):
            self.follow(operands[0], base)
        elif (name in _SHELLS or _INTERPRETER.fullmatch(name)) and operands and "-m" not in arguments:
            self._script(base / operands[0], base)
        if name not in _PROGRAMS:
            return
        for flag, value in pairwise(arguments):
            base = _moved(base, value) if flag in _MOVES else base
        settings, tests = (patterns.split() for patterns in _PROGRAMS[name])
        for folder in (base, *(parent for parent in base.parents if parent.is_relative_to(self._root))):
            self.found.update(path for pattern in settings for path in folder.glob(pattern))
        chosen = [path for word in operands if os.path.exists(path := base / word.partition("::")[0])]
        for place in chosen or [base]:
            self._find(tests, place)
        if "conftest.py" in settings:
            self._find(["conftest.py"], base)
        if name in ("make", "gmake"):
            self._make(arguments, base)
        elif name in ("npm", "pnpm", "yarn", "bun"):
            self._package_scripts(operands, base)

    def _find(self, patterns: list[str], place: Path) -> None:
        place = Path(os.path.normpath(place))
        if patterns and place.is_relative_to(self._root):
            if place not in self._listings:
                self._listings[place] = [os.path.split(place), *_walk(place)]
            fits = re.compile("|".join(map(translate, patterns))).match
            self.found.update(Path(parent, name) for parent, name in self._listings[place] if fits(name))

    def _script(self, path: Path, base: Path) -> None:
        self.found.add(path := Path(os.path.normpath(path)))
        text = _read(path)
        if path.suffix in (".sh", ".bash") or re.match(r"#!.*\b(ba|z)?sh\b", text):
            self.follow(text, base)

    def _make(self, arguments: list[str], base: Path) -> None:
        given = [value for flag, value in pairwise(arguments) if flag == "-f"]
        files, text = [base / name for name in given or _MAKEFILES], ""
        for file in files:
            self.found.add(file)
            text += (part := _read(file)).replace("\\\n", " ") + "\n"
            for names in re.findall(r"(?m)^[-s]?include[ \t]+(.*)", part):
                files += [base / name for name in names.split() if base / name not in files][:MAX_SCRIPTS]
        values = dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]*=[ \t]*(.*)", text)) | {"MAKE": "make"}
        text = re.sub(r"\$[({](\w+)[)}]", lambda use: values.get(use[1], "")[:200], text)
        rules: dict[str, list[tuple[str, str]]] = {}
        for targets, needs, recipe in re.findall(r"(?m)^(\w[^:=\n]*)::?(?!=)(.*)\n((?:[\t#].*\n|\n)*)", text):
            for target in targets.split():
                rules.setdefault(target, []).append((needs, recipe))
        goals = [word for word in arguments if word in rules] or list(rules)[:1]
        for goal in goals:
            for head, recipe in rules.pop(goal, ()):
                needs, _, inline = head.partition(";")
                goals += needs.split()
                for line in (inline, *recipe.splitlines()):
                    self.follow(line.lstrip("\t @+-"), base)

    def _package_scripts(self, operands: list[str], base: Path) -> None:
        with suppress(msgspec.DecodeError, RecursionError):
            scripts = msgspec.json.decode(_read(base / "package.json"), type=_Package).scripts
            for name in (when + word for word in operands for when in ("pre", "", "post")):
                self.follow(scripts.get(name, ""), base)


class _Package(msgspec.Struct):
    scripts: dict[str, str] = {}


def _moved(base: Path, to: str) -> Path:
    """A folder that is known only when the command runs leaves the search where it is."""
    folder = Path(os.path.normpath(base / os.path.expanduser(to)))
    return folder if os.path.isdir(folder) else base


def _read(path: Path) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(MAX_READ)
    return ""
