import asyncio
import os

import psutil
import pytest

from roost.workspace.ripgrep import ripgrep, ripgrep_path


def test_path_comes_before_the_wheel(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    bundled = ripgrep_path()
    assert os.access(bundled, os.X_OK)
    (tmp_path / "rg").symlink_to(bundled)
    assert ripgrep_path() == tmp_path / "rg"


async def test_cancelling_kills_the_search(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    search = asyncio.create_task(ripgrep(["x", "pipe"], tmp_path, lambda chunk: None))
    with await asyncio.to_thread(open, tmp_path / "pipe", "wb"):  # opens once ripgrep is reading
        (child,) = (child for child in psutil.Process().children() if child.name() == "rg")
        search.cancel()
        with pytest.raises(asyncio.CancelledError):
            await search
        assert not child.is_running()
