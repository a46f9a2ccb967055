from roost.core.spelling import respelled
from tests.support.endpoint import call, say

SCHEMA = {"required": ["path"], "properties": {"path": {}, "file": {}}}


def test_other_names_for_arguments_work_and_rules_still_hold(user, endpoint):
    user.configure(permissions={"deny": ["write_file(kept.txt)"]})
    file = user.write("a.txt", "one")
    endpoint.play(
        call("edit_file", file_path="a.txt", oldString="one", new_str="two"),
        call("write_file", filePath="kept.txt", contents="x"),
        say("done"),
    )
    events = user.events("run", "--yes", "go", code=None)
    (started,) = [event["data"]["args"] for event in events if event["type"] == "tool.started"]
    assert started == {"path": "a.txt", "old_string": "one", "new_string": "two"}
    assert file.read_text() == "two" and not (user.work / "kept.txt").exists()


def test_nothing_is_guessed_between_two_names_or_taken_from_a_real_argument():
    for arguments in ({"filename": "a", "file_path": "b"}, {"file": "a"}, {"path": "a", "filename": "b"}):
        assert respelled(arguments, SCHEMA) == arguments
