import pytest

from roost.policy.shell.scripts import awk_only_prints, sed_only_prints


@pytest.mark.parametrize(
    "script", ["s/w/e/g", "/w x/!d", "s/[^/]*$//", r"s/a\/w/b/", ":a;N;$!ba;s/\\n/ /g", "y/ew/we/", "1i w x"]
)
def test_sed_edits_to_the_stream_pass(script):
    assert sed_only_prints(script)


@pytest.mark.parametrize(
    "script", ["p;w x", "1{w x\n}", "s/a/b/ w x", "s/[/]/b/w x/", "s|a|b|e", "b a;e ls", "1i a\nR x", "s/a/b"]
)
def test_sed_commands_that_reach_outside_do_not(script):
    assert not sed_only_prints(script)


@pytest.mark.parametrize(
    "script",
    ["$1 > 2", "{print ($1 > 2)}", '{print "a > b | c"}', "/a|b/", "{print a/b, c/d}", "{print (a+b)/2}"],
)
def test_awk_comparisons_strings_and_division_pass(script):
    assert awk_only_prints(script)


@pytest.mark.parametrize(
    "script",
    [
        '{print a,\n b > "x"}',
        '/"/ {print > "x"} /"/',
        '{if (a) /"/; print > "x"; /"/}',
        '{print a / 2 > "x" / 2}',
        '{print /;/ > "x"}',
        '# "\n{print | "sh"} # "',
        '{getline a < "x"}',
        '@load "x"',
    ],
)
def test_awk_output_elsewhere_does_not(script):
    assert not awk_only_prints(script)
