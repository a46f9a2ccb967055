import os
import random
import sys
from fnmatch import fnmatchcase

import pytest

from roost.policy.gate import Gate
from roost.tools.files import search
from roost.workspace.globs import Pattern

IGNORED = "[Ignored files were not searched. To include them, set ignored=true.]"
NOT_SEARCHED = "[Not searched: symbolic links, .git and files that need permission.]"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(search, "_SECOND_LOOK", 60)


@pytest.fixture
def tree(session):
    files = {".gitignore": "build/\n*.log\n/src/made.py\n", "crlf.txt": "one\r\n--flag\r\n"}
    for name in ("a.py", ".hidden.py", "src/b.py", "src/made.py", "build/c.py", "d.log", "sub/.git/e.py"):
        files[name] = "needle\n"
    for name, text in files.items():
        (session.root / name).parent.mkdir(parents=True, exist_ok=True)
        (session.root / name).write_text(text)
    return session.root


async def rows(session, tool, **arguments):
    return (await session.call(tool, **arguments)).text.split("\n")


@pytest.mark.parametrize("repository", [False, True])
async def test_ignored_files_stay_out_whatever_the_pattern(session, tree, repository):
    if repository:
        (tree / ".git").mkdir()
    (tree / "link").symlink_to("a.py")
    assert await rows(session, "glob", pattern="*.{py,log}") == [".hidden.py", "a.py", "src/b.py", IGNORED]
    assert await rows(session, "glob", pattern="*", path="src") == ["src/b.py", IGNORED]
    assert await rows(session, "glob", pattern="b*", path="src") == ["src/b.py"]
    found = await rows(session, "grep", pattern="needle", glob="*")
    assert found == [".hidden.py:1:needle", "a.py:1:needle", "src/b.py:1:needle", IGNORED]
    listed = await rows(session, "list_files")
    assert listed == [
        ". has 7 entries",
        ".gitignore",
        ".hidden.py",
        "a.py",
        "crlf.txt",
        "link",
        "src/",
        "sub/",
        "[Also here, but ignored: build/, d.log.]",
    ]


async def test_what_was_left_out_is_not_reported_as_absent(session, tree, monkeypatch):
    (tree / "binary").write_bytes(b"\0rare")
    assert "ignored files match: build/c.py." in (await rows(session, "glob", pattern="build/*.py"))[1]
    assert "match: d.log." in (await rows(session, "grep", pattern="needle", glob="*.log"))[1]
    assert "match: binary." in (await rows(session, "grep", pattern="rare"))[1]
    assert await rows(session, "grep", pattern="needle", glob="*.log", ignored=True) == ["d.log:1:needle"]
    monkeypatch.setattr(search, "_SECOND_LOOK", 0)
    assert "Not searched: ignored files" in (await rows(session, "glob", pattern="*.log"))[1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"context": 1}, "a.py-1-1|a.py:2:x|a.py-3-3|--|a.py-5-5|a.py:6:x|--|b.md:1:x|b.md-2-X"),
        ({"-A": 1, "-n": True, "output_mode": "content", "type": "py"}, "a.py:2:x|a.py-3-3|--|a.py:6:x"),
        ({"-B": 1, "head_limit": 1}, "a.py-1-1|a.py:2:x|[2 more matches not shown"),
        ({"-i": True, "include": "*.md"}, "b.md:1:x|b.md:2:X"),
        ({"files_only": True}, "a.py|b.md"),
        ({"output_mode": "files_with_matches", "head_limit": 1}, "a.py|[1 more files not shown"),
        ({"output_mode": "count"}, "a.py:2|b.md:1"),
        ({"pattern": "x\n3", "multiline": True}, "a.py:2:x|a.py:3:3"),
    ],
)
async def test_greps_other_forms(session, arguments, expected):
    (session.root / "a.py").write_text("1\nx\n3\n4\n5\nx\n")
    (session.root / "b.md").write_text("x\nX\n")
    found = await rows(session, "grep", **{"pattern": "x"} | arguments)
    assert "|".join(found).partition(". ")[0] == expected


async def test_an_ignored_path_can_be_named(session, tree):
    assert await rows(session, "grep", pattern="needle", path="d.log") == ["d.log:1:needle"]
    assert await rows(session, "glob", pattern="*", path="build") == ["build/c.py"]


async def test_a_pattern_is_never_a_flag_and_the_users_config_is_ignored(session, tree, monkeypatch):
    (tree / "config").write_text("--invert-match\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(tree / "config"))
    assert await rows(session, "grep", pattern="--flag$") == ["crlf.txt:2:--flag", IGNORED]


async def test_results_are_bounded_and_the_rest_counted(session):
    for number in range(250):
        (session.root / f"{number:03}").write_text("x\nx\n")
    assert (await rows(session, "glob", pattern="*"))[-2:] == [
        "199",
        "[50 more files not shown. Narrow the pattern or path.]",
    ]
    *_, last, note = await rows(session, "grep", pattern="x")
    assert (last, note.split(" not")[0]) == ("099:2:x", "[300 more matches")
    assert (await rows(session, "list_files"))[-1].startswith("[50 more entries")


async def test_long_lines_binary_files_and_odd_names(session):
    (session.root / "a\nb").write_text("x" * 100_000)
    (session.root / "binary").write_bytes(b"\0x")
    os.mkfifo(session.root / "pipe")
    (row,) = await rows(session, "grep", pattern="x")
    assert row.startswith("a\\nb:1:xxx")
    assert len(row) < 400


async def test_what_the_gate_hides_is_neither_shown_nor_counted(open_session, tree):
    session = await open_session(settings={"permissions": {"deny": ["read_file(a.py)"]}})
    assert await rows(session, "grep", pattern="needle", glob="a.*") == ["No matches.", NOT_SEARCHED]
    assert await rows(session, "glob", pattern="a.*") == ["No files match.", NOT_SEARCHED]
    assert "need permission" in (await rows(session, "list_files"))[-1]
    assert "a.py" not in await rows(session, "list_files")
    assert "Did you mean" not in (await session.call("read_file", path="aa.py")).text


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("grep", {"pattern": "f("}, "unclosed group"),
        ("grep", {"pattern": "x", "path": "scr"}, "Did you mean src?"),
        ("grep", {"pattern": "a\nb"}, "one line at a time"),
        ("glob", {"pattern": "../*"}, "relative to path"),
        ("glob", {"pattern": "{a,b}" * 30}, "alternatives"),
        ("list_files", {"path": "a.py"}, "not a folder"),
    ],
)
async def test_bad_input_gets_one_clear_message(session, tree, tool, arguments, message):
    result = await session.call(tool, **arguments)
    assert result.error == "validation"
    assert message in result.text


async def test_an_empty_folder_is_no_error(session):
    assert await rows(session, "grep", pattern="x") == ["No matches.", NOT_SEARCHED]
    assert await rows(session, "glob", pattern="*") == ["No files match.", NOT_SEARCHED]
    assert await rows(session, "list_files") == [". has 0 entries"]


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("src/*.py", "src/a/b.py", False),
        ("src/**/*.py", "src/b.py", True),
        ("./src/**", "src/a/b.py", True),
        ("app/[id]/*", "app/[id]/page.tsx", True),
        ("!*.py", "src/b.py", False),
    ],
)
def test_glob_syntax(pattern, path, expected):
    assert Pattern(pattern).matches(path) == expected


def test_selecting_many_paths_agrees_with_asking_about_each():
    chance = random.Random(1)
    names = ["a", "b.py", "[id]", "é.py", "a b", ".py", "x\n.md", "*"]
    segments = [*names, "**", "**", "*.py", "?.py", "[a-c]*", "*.{py,md}", "{a,a/b.py}", "*[!y]", "a**", "."]
    paths = sorted({"/".join(chance.choices(names, k=chance.randint(1, 4))) for _ in range(150)})
    for _ in range(300):
        text = chance.choice(["", "", "!"]) + "/".join(chance.choices(segments, k=chance.randint(1, 3)))
        pattern = Pattern(text)
        matching = list(filter(pattern.matches, paths))
        assert sorted(pattern.select(paths)) == matching, text
        for path in matching:
            loose = pattern.loose_names or ["*"]
            assert any(fnmatchcase(path.rpartition("/")[2], name) for name in loose), text


@pytest.mark.parametrize("size", [1, 7, 1000])
async def test_output_may_be_cut_anywhere(session, size):
    output = "./é\n1\x002\n./b\x0010\n./a\x003\n".encode()
    tally = search._Tally(session.ctx, session.root, session.root)
    for start in range(0, len(output), size):
        tally.take_counts(output[start : start + size])
    assert (list(tally.first.items()), tally.total) == ([("a", 3), ("b", 10), ("é\n1", 2)], 15)


async def test_only_suspect_files_are_judged_one_by_one(open_session, monkeypatch):
    session = await open_session("default", {"permissions": {"deny": ["read_file(*.db)", "grep(private/*)"]}})
    for name in (".env", "src/a.db", "private/a", "private/b", *(f"src/{number}" for number in range(50))):
        (session.root / name).parent.mkdir(exist_ok=True)
        (session.root / name).write_text("x\n")
    judged, conceals = [], Gate._conceals
    monkeypatch.setattr(Gate, "_conceals", lambda *given: judged.append(given) or conceals(*given))
    found = await rows(session, "grep", pattern="x", files_only=True)
    assert found == sorted(f"src/{number}" for number in range(50))
    assert len(judged) < 10


async def test_ignore_files_count_from_above_a_repository_and_from_deep_inside(session):
    for name in (".git/HEAD", "a.py", "b.md", "one/two/three/c.py"):
        (session.root / name).parent.mkdir(parents=True, exist_ok=True)
        (session.root / name).write_text("x\n")
    (session.root.parent / ".ignore").write_text("c.py\n")
    assert await rows(session, "glob", pattern="*.py") == ["a.py", IGNORED]
    assert await rows(session, "grep", pattern="x", type="py") == ["a.py:1:x", IGNORED]
    assert await rows(session, "grep", pattern="x", glob="*.md") == ["b.md:1:x"]


@pytest.mark.skipif(sys.platform == "win32", reason="a name cannot end in a dot there")
@pytest.mark.parametrize(
    ("pattern", "found"), [("{a,}", ["a"]), ("a.", ["a."]), ("a*", ["a", "a."]), ("a?", ["a."])]
)
async def test_names_that_ripgreps_types_cannot_express_are_found(session, user, pattern, found):
    for name in ("a", "a.", "b"):
        user.write(name, "x\n")
    assert await rows(session, "glob", pattern=pattern) == found
    assert await rows(session, "grep", pattern="x", glob=pattern, files_only=True) == found
