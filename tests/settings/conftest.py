import pytest

from roost.settings.load import load_config


class Folders:
    """A Roost home and a project, with a way to fill and load them."""

    def __init__(self, root):
        self.home, self.project = root / "own", root / "folder"
        self.home.mkdir()
        (self.project / ".roost").mkdir(parents=True)

    def load(self, own=None, project=None, local=None, flags=None, **environ):
        for path, text in [
            (self.home / "config.yaml", own),
            (self.project / ".roost/config.yaml", project),
            (self.project / ".roost/config.local.yaml", local),
        ]:
            if text is not None:
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(self.project, {"ROOST_HOME": str(self.home), **environ}, flags)


@pytest.fixture
def folders(tmp_path):
    return Folders(tmp_path)
