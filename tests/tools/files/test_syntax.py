import pytest


@pytest.mark.parametrize(
    ("name", "before", "new", "warned"),
    [
        ("a.py", "x = 1\n", "(", True),
        ("a.json", '\ufeff{"x": 1}', "1,", True),
        ("a.toml", "x = 1\n", "", True),
        ("a.py", "x = 1\n", '"\\d"', False),
        ("a.json", '// a dialect\n{"x": 1}', "2", False),
        ("a.txt", "x = 1\n", "(", False),
    ],
)
async def test_an_edit_that_breaks_the_syntax_is_made_and_reported(session, user, name, before, new, warned):
    file = user.write(name, before)
    result = await session.call("edit_file", path=name, old_string="1", new_string=new)
    assert file.read_text() == before.replace("1", new)
    assert ("does not parse" in result.text) is warned


async def test_a_new_file_is_checked_too(session):
    assert "(line 2)" in (await session.call("write_file", path="a.py", content="x = 1\nif")).text
