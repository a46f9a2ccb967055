import pytest

from roost.engine.attachments import MAX_ATTACHMENTS, MAX_TEXT, with_attachments
from roost.protocol.errors import UsageError


def test_text_joins_the_prompt_and_an_image_is_known_by_its_content(tmp_path):
    notes, picture = tmp_path / "notes", tmp_path / "picture.txt"
    notes.write_text("café", encoding="utf-8-sig")
    picture.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(20))
    message = with_attachments("look", [notes, picture])
    assert message.text == f"look\n\nAttached file {notes}:\ncafé"
    assert [image.media_type for image in message.images] == ["image/png"]


@pytest.mark.parametrize(
    ("size", "byte", "copies", "cause"),
    [
        (1, b"\0", 1, "not text"),
        (MAX_TEXT + 1, b"x", 1, "is over"),
        (1, b"x", MAX_ATTACHMENTS + 1, "at most"),
    ],
)
def test_what_cannot_be_sent_is_refused(tmp_path, size, byte, copies, cause):
    (tmp_path / "file").write_bytes(byte * size)
    with pytest.raises(UsageError, match=cause):
        with_attachments("look", [tmp_path / "file"] * copies)
