import json
import os
import pty
import subprocess
import venv
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import msgspec
import pytest

import roost
from roost.installation import extra_requirements

METADATA = """Metadata-Version: 2.1
Name: roost
Version: 1
Provides-Extra: local
Requires-Dist: feather>=1; extra == 'local'
Requires-Dist: other; extra == 'browser'
"""
ADD_EXTRA = """
import asyncio
from roost.installation import require_extra
asyncio.run(require_extra("local", ["feather"]))
import feather
print("imported")
"""


def installed(folder, record=None):
    info = folder / "roost-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(METADATA)
    if record:
        (info / "direct_url.json").write_text(json.dumps(record))
    return PathDistribution(info)


def test_an_editable_clone_stays_editable(tmp_path):
    clone = tmp_path / "my clone"
    clone.mkdir()
    distribution = installed(tmp_path, {"url": clone.as_uri(), "dir_info": {"editable": True}})
    assert extra_requirements(distribution, "local") == ["--editable", f"{clone}[local]"]


def test_a_wheel_is_named_by_its_path(tmp_path):
    wheel = tmp_path / "roost-1-py3-none-any.whl"
    wheel.touch()
    distribution = installed(tmp_path, {"url": wheel.as_uri(), "archive_info": {}})
    assert extra_requirements(distribution, "local") == [f"roost[local] @ {wheel.as_uri()}"]


def test_a_git_install_stays_at_its_commit(tmp_path):
    record = {"url": "https://git.example/roost", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    assert extra_requirements(installed(tmp_path, record), "local") == [
        "roost[local] @ git+https://git.example/roost@abc"
    ]


@pytest.mark.parametrize("record", [None, {"url": "file:///gone/roost.whl", "archive_info": {}}])
def test_without_a_source_only_the_dependencies_are_named(tmp_path, record):
    assert extra_requirements(installed(tmp_path, record), "local") == ["feather>=1"]


@pytest.fixture
def add_extra(tmp_path):
    """Runs ADD_EXTRA in an environment without pip, whose only index is a folder with one wheel."""
    venv.create(tmp_path / "env", symlinks=True)
    installed(tmp_path)
    with zipfile.ZipFile(tmp_path / "feather-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("feather.py", "")
        wheel.writestr("feather-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: feather\nVersion: 1\n")
        wheel.writestr(
            "feather-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("feather-1.dist-info/RECORD", "")
    for package in (roost, msgspec):
        (tmp_path / package.__name__).symlink_to(Path(package.__file__).parent)
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = [{json.dumps(str(tmp_path))}]\n")
    environ = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "UV_CONFIG_FILE": str(tmp_path / "uv.toml"),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(tmp_path),
    }

    def run(**streams):
        command = [tmp_path / "env" / "bin" / "python", "-c", ADD_EXTRA]
        return subprocess.run(
            command, check=False, cwd=tmp_path, env=environ, stdout=subprocess.PIPE, text=True, **streams
        )

    return run


@pytest.mark.parametrize(("typed", "output"), [(b"y\n", "imported\n"), (b"n\n", ""), (b"\x04", "")])
def test_a_terminal_is_asked_once(add_extra, typed, output):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    assert add_extra(stdin=terminal, stderr=terminal).stdout == output
    assert b"Run that now?" in os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)


def test_with_no_terminal_the_command_is_given(add_extra):
    result = add_extra(stdin=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert result.returncode and "pip install" in result.stderr and "'feather>=1'" in result.stderr
