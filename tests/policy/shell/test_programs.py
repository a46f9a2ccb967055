import shlex

import pytest

from roost.policy.shell.programs import usage


def of(line):
    return usage(shlex.split(line))


@pytest.mark.parametrize(
    ("line", "reads"),
    [
        ("grep -n /api/ src", ["src"]),
        ("grep -ie /api/ src", ["src"]),
        ("grep --reg=x a", ["a"]),
        ("grep -f/patterns a", ["/patterns", "a"]),
        ("grep -r x", ["."]),
        ("grep x", []),
        ("rg --ignore x /a", ["/a"]),
        ("rg --files /a", ["/a"]),
        ("cut -d / -f1 a", ["a"]),
        ("sed -n /a/,/b/p a", ["a"]),
        ("awk -F / /x/ a", ["a"]),
        ("jq --arg a /b --rawfile c /d . e", ["c", "/d", "e"]),
        ("yq /a.yml", ["/a.yml"]),
        ("strings @/options", ["@/options", "/options"]),
        ("tar tfz a.tgz member", ["a.tgz"]),
        ("find a b -path /x -newer c", ["a", "b", "c"]),
        ("find -dx /a", ["/a"]),
        ("git show HEAD:.env", ["HEAD:.env", ".env"]),
        ("git -C /a -C b diff c", ["/a/b/c", "/a/b"]),
        ("git log --grep /x", []),
        ("echo /a --b=/c", []),
        ("node --version", []),
    ],
)
def test_a_reader_names_the_paths_it_reads(line, reads):
    found = of(line)
    assert (found.read_only, list(found.reads), found.changes) == (True, reads, ())


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("rm -rf a -- -b", ["a", "-b"]),
        ("cp -r a/b c", ["c", "c/b"]),
        ("cp -t c a", ["c", "c/a"]),
        ("mv a b", ["a", "b", "b/a"]),
        ("install -m 755 a b", ["b", "b/a"]),
        ("chmod -R 755 a", ["a"]),
        ("chmod -x a", ["a"]),
        ("truncate -s 0 a", ["a"]),
        ("tee -a a", ["a"]),
        ("dd if=a of=b", ["b"]),
        ("sed -i.bak -e s/a/b/ a", ["a"]),
        ("sed -i '' s/a/b/ a", ["a"]),
        ("sort -uob a", ["b"]),
        ("uniq -f 1 a b", ["b"]),
        ("find a -delete", ["a"]),
        ("git -C a diff --output=b", ["a/b"]),
    ],
)
def test_a_writer_names_the_paths_it_changes(line, changes):
    found = of(line)
    assert (found.read_only, list(found.changes)) == (False, changes)


@pytest.mark.parametrize(
    "line",
    [
        "env",
        "printenv",
        "ps auxe",
        "ps -auxe",
        "jq -n env",
        "awk 'BEGIN {print ENVIRON[\"KEY\"]}'",
        "awk -f report.awk a",
        "wc --files0-from=list",
        "sha256sum -c sums",
        "sed 'r /a' b",
        "sed 'w a' -e p",
        "sort -t -- -o a",
        "printf %n PATH",
        "tar -tf host:a.tar",
        "git branch --format --list topic",
        "git 'stash list'",
        "pip list --outdated",
        "pytest --version",
    ],
)
def test_hidden_reads_and_side_effects_are_not_read_only(line):
    assert not of(line).read_only


def test_any_argument_of_an_unknown_program_may_be_a_path():
    found = of("tool a --config=/b -I/c @d https://example.com/e file:///f -v")
    assert (found.read_only, found.reads) == (False, ("a", "/b", "/c", "d", "/f"))


def test_a_commit_message_is_not_a_path():
    assert of("git commit -am /fix -F notes").reads == ("notes",)


def test_only_programs_without_a_harmful_flag_take_any_arguments():
    assert all(of(line).any_arguments for line in ["cat", "grep -n x", "wc -l", "printf %s", "awk 1"])
    assert not any(of(line).any_arguments for line in ["sort", "sed p", "rg x", "uniq a", "printf", "awk"])


def test_a_listing_prints_nothing_but_names():
    assert all(
        of(line).lists_files for line in ["find . -name a", "git ls-files", "rg --files", "grep -rl x"]
    )
    assert not any(of(line).lists_files for line in ["find -printf /a", "rg x", "ls -l", "git diff", "cat a"])
