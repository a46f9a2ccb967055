import pytest
import yaml

from roost.protocol.errors import ConfigError
from roost.settings.edit import store_credential, update_settings


def test_other_keys_and_their_comments_stay(tmp_path):
    path = tmp_path / "config.yaml"
    rest = "\n# slow builds\ntools:\n  bash_timeout: 600  # seconds\n"
    path.write_text("# mine\nmodels:\n  a: {name: x}\n" + rest)
    update_settings(path, {"model": "b", "models": {"b": {"name": "y"}}})
    assert path.read_text() == "# mine\nmodels:\n  a:\n    name: x\n  b:\n    name: y\n" + rest + "model: b\n"


@pytest.mark.parametrize("text", ["{model: a, fallback: [a]}", "model: &m a\nfallback: [*m]"])
def test_flow_style_and_anchors_keep_their_values(tmp_path, text):
    path = tmp_path / "config.yaml"
    path.write_text(text)
    update_settings(path, {"model": "b"})
    assert yaml.safe_load(path.read_text()) == {"model": "b", "fallback": ["a"]}


def test_an_invalid_change_is_not_saved(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("model: a\n")
    with pytest.raises(ConfigError, match="unknown key"):
        update_settings(path, {"modle": "b"})
    assert path.read_text() == "model: a\n"


def test_a_link_and_its_targets_mode_stay(tmp_path):
    target, link = tmp_path / "dotfiles.yaml", tmp_path / "config.yaml"
    target.write_text("model: a\n")
    target.chmod(0o640)
    link.symlink_to(target)
    update_settings(link, {"model": "b"})
    assert target.read_text() == "model: b\n"
    assert target.stat().st_mode & 0o777 == 0o640
    assert set(tmp_path.iterdir()) == {target, link}


def test_credentials_are_private_and_read_back(folders):
    path = folders.home / "credentials.yaml"
    store_credential(folders.home, "A_KEY", "0123")
    path.chmod(0o644)
    store_credential(folders.home, "B_KEY", "x: #y")
    assert folders.load().credentials == {"A_KEY": "0123", "B_KEY": "x: #y"}
    assert path.stat().st_mode & 0o777 == 0o600
