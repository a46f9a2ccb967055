import logging

from roost.daemon import log


def test_the_log_is_bounded_private_and_redacted(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 1000)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    monkeypatch.setenv("BOT_TOKEN", "plain-looking-value")
    log.start_log(tmp_path, echo=False)
    for _ in range(100):
        logging.getLogger("library").error("Refused %s\x1b[2J", "plain-looking-value")
    logging.root.handlers[0].close()
    files = list((tmp_path / "logs").iterdir())
    assert len(files) == 2
    for file in files:
        text = file.read_text()
        assert (file.stat().st_mode & 0o777, len(text) <= 1000) == (0o600, True)
        assert "[REDACTED]" in text and "plain-looking" not in text and "\x1b" not in text
