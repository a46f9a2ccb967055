import pytest

from tests.support.endpoint import call, say

BUGGY, FIXED = "def double(n):\n    return n + 2", "def double(n):\n    return n * 2"


def block(text):
    return say(f"Here it is:\n```\n{text}\n```")


@pytest.fixture(autouse=True)
def coached(user):
    user.configure(agent={"coaching": True})


@pytest.fixture
def failing(user):
    user.write("test_maths.py", "from maths import double\n\nassert double(3) == 6, double(3)\n")
    return user.write("maths.py", BUGGY + "\n")


def test_a_question_is_answered_from_the_file_and_the_one_it_points_to(user, endpoint):
    user.write("AGENTS.md", "Answer like a pirate.")
    user.write("main.conf", "theme = dusk\n")
    user.write("themes/dusk.conf", "colour = plum\n")
    user.write("themes/noon.conf", "colour = gold\n")
    endpoint.play(say("plum"))
    assert user.run("run", "What colour does main.conf choose from themes/?").stdout == "plum\n"
    (request,) = endpoint.requests
    assert "colour = plum" in request.text and "gold" not in request.text
    assert "pirate" in request.system and "tool_search" not in request.system and not request.tools
    assert "grammar" not in request.body


def test_a_distant_file_is_read_only_if_its_folder_is_said_too(user, endpoint):
    user.write("NOTICE", "Our permission is needed to use shop.prices.\n")
    user.write("src/core/permission.py", "GRANTED = False\n")
    user.write("src/shop/prices.py", "TEA = 3\n")
    endpoint.play(say("Permission."))
    user.run("run", "What does NOTICE say is needed?")
    assert "TEA" in endpoint.last.text and "GRANTED" not in endpoint.last.text


def test_a_denied_file_is_neither_listed_nor_shown(user, endpoint):
    user.configure(agent={"coaching": True}, permissions={"deny": ["read_file(private.txt)"]})
    user.write("private.txt", "the password is swordfish")
    user.write("notes.txt", "the password is in private\n")
    user.run("run", "What is the password?")
    user.run("run", "What is in private.txt?")
    assert not any("swordfish" in request.text for request in endpoint.requests)


def test_a_rewrite_keeps_lost_lines_and_the_files_own_form(user, endpoint):
    file = user.write("list.txt", "\ufeffapples\r\npears\r\nplums\r\nfigs\r\n")
    endpoint.play(block("apples"))
    assert user.run("run", "--yes", "Remove pears from list.txt").stdout == "Changed list.txt.\n"
    assert file.read_bytes().decode() == "\ufeffapples\r\nplums\r\nfigs\r\n"


def test_a_draft_that_does_not_parse_is_never_written(user, endpoint):
    file = user.write("app.json", '{\n  "size": 1\n}\n')
    by_line = say('The line to change is `"size": 1`. It should be:\n```\n"size": 2\n```')
    endpoint.play(block('{\n  "size": 2,\n}'), by_line)
    events = user.events("run", "--yes", "Set size to 2 in app.json")
    assert file.read_text() == '{\n  "size": 2\n}\n'
    assert [e["data"]["tool"] for e in events if e["type"] == "tool.started"] == ["read_file", "edit_file"]


def test_a_change_still_needs_approval_and_the_answer_says_so(user, endpoint):
    endpoint.play(block("hello"))
    done = user.run("run", "Create hello.txt with a greeting", code=None)
    assert "hello.txt has not changed" in done.stdout and not (user.work / "hello.txt").exists()


def test_the_model_picks_among_the_named_files(user, endpoint):
    source, copy = user.write("a.conf", "port=1\n"), user.write("b.conf", "port=2\n")
    endpoint.play(say("The file that must be changed is b.conf."), block("port=1"))
    user.run("run", "--yes", "a.conf has the right port. Update b.conf to match.")
    assert source.read_text() == copy.read_text() == "port=1\n"


def test_a_name_is_replaced_as_a_whole_word_in_every_file(user, endpoint):
    first = user.write("a.py", "def calc(): ...\ndef calculus(): ...\n")
    second = user.write("lib/b.py", "calc()\n")
    endpoint.play(say("Replace `calc` with `total`."))
    user.run("run", "--yes", "Rename calc to total in a.py and its callers")
    assert (first.read_text(), second.read_text()) == ("def total(): ...\ndef calculus(): ...\n", "total()\n")


def test_a_repair_is_tried_until_the_test_passes(user, endpoint, failing):
    by_line = say("The line to change is `return n + 2`. It should be:\n```\nreturn n * 2\n```")
    endpoint.play(block(BUGGY.replace("2", "1")), by_line)
    assert "now passes" in user.run("run", "--quiet", "--yes", "The tests fail. Fix it.").stdout
    assert failing.read_text() == FIXED + "\n" and "AssertionError: 5" in endpoint.last.text


def test_a_failed_repair_leaves_the_original_within_the_step_limit(user, endpoint, failing):
    endpoint.play(block(BUGGY.replace("2", "1")))
    assert (
        "as they were" in user.run("run", "--quiet", "-y", "--max-steps", "3", "Fix the failing test").stdout
    )
    assert failing.read_text() == BUGGY + "\n" and len(endpoint.requests) == 3


def test_a_failed_command_is_shown_to_the_next_try(user, endpoint):
    user.write("a.log", "x")
    endpoint.play(block("mv a.log old/"), block("mkdir old && mv a.log old/"))
    assert "printed nothing" in user.run("run", "--yes", "Move a.log into old/").stdout
    assert (user.work / "old/a.log").exists() and "`mv a.log old/` failed" in endpoint.last.text


def test_a_refused_command_is_not_worked_around(user, endpoint):
    file = user.write("a.log", "x")
    endpoint.play(block("rm a.log"), block("unlink a.log"))
    assert "did not succeed" in user.run("run", "Delete a.log", code=None).stdout
    assert file.exists() and len(endpoint.requests) == 1


def test_a_follow_up_gets_the_whole_conversation_and_the_tools(user, endpoint):
    user.write("a.txt", "one\n")
    endpoint.play(block("two"), say("I did."))
    user.run("run", "--yes", "Change one to two in a.txt")
    user.run("run", "--continue", "What did you change?")
    assert "Changed a.txt." in endpoint.last.text and endpoint.last.tools and not endpoint.faults


def test_a_change_that_is_only_described_is_asked_for_once(user, endpoint):
    big = user.write("big.txt", "old\n" + "filler\n" * 1000)
    endpoint.play(
        say("You could."), call("edit_file", path="big.txt", old_string="old", new_string="new"), say("ok")
    )
    user.run("run", "--yes", "Change old to new in big.txt")
    assert big.read_text().startswith("new") and endpoint.last.text.count("No file has changed") == 1


def test_an_addition_that_would_lose_text_is_asked_for_alone(user, endpoint):
    file = user.write("ignored", "*.pyc\nbuild/\n")
    endpoint.play(block("dist/\nbuild/"), block("build/\ndist/"))
    user.run("run", "--yes", "Add dist/ to ignored")
    assert file.read_text() == "*.pyc\nbuild/\ndist/\n"


def test_a_line_that_is_changed_in_passing_goes_back(user, endpoint):
    file = user.write("jobs.md", "- [ ] Water plants\n- [ ] Pay rent\n")
    endpoint.play(block("- [x] Water plants\n- [x] Pay rent"))
    user.run("run", "--yes", "Mark the rent as done in jobs.md")
    assert file.read_text() == "- [ ] Water plants\n- [x] Pay rent\n"


def test_a_script_is_not_run_just_because_it_is_to_be_fixed(user, endpoint, failing):
    script = user.write("deploy.sh", "touch deployed\n")
    endpoint.play(block("touch deployed twice"))
    events = user.events("run", "--yes", "Fix the bug in deploy.sh")
    assert [e["data"]["tool"] for e in events if e["type"] == "tool.started"] == ["read_file", "edit_file"]
    assert script.read_text() == "touch deployed twice\n"
