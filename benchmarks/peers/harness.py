"""One harness of `harnesses.toml`, with a scratch home of its own."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from benchmarks.peers import saved
from benchmarks.peers.processes import launch

HERE = Path(__file__).resolve().parent
CONFIG = tomllib.loads((HERE / "harnesses.toml").read_text())
NAMES = list(CONFIG["harnesses"])
PROMPT = "Do the work, then say done."


def settings(name):
    own = CONFIG["harnesses"][name]
    return (settings(own["like"]) if "like" in own else {}) | own


def fill(template, **values):
    """Replace each {name} in the strings of a list or table."""
    if isinstance(template, dict):
        return {key: fill(value, **values) for key, value in template.items()}
    if isinstance(template, list):
        return [fill(value, **values) for value in template]
    if isinstance(template, str):
        for key, value in values.items():
            template = template.replace(f"{{{key}}}", str(value))
    return template


class Harness:
    def __init__(self, name, folder, server, *, peers, roost):
        self.name, self.folder, self.home = name, folder, folder / "home"
        self._server = server
        values = {"peers": peers, "roost": roost, "home": self.home, "url": server.url, "prompt": PROMPT}
        values |= {"python": sys.executable, "mcp_server": HERE / "mcp_server.py"}
        self.settings = fill(settings(name), **values)
        self._environ = fill(CONFIG["env"], **values) | self.settings.get("env", {})
        shutil.rmtree(folder, ignore_errors=True)
        self.add_to_home(self.settings["files"])
        # A login shell would otherwise take the system's PATH, with another Python and no ripgrep.
        self.add_to_home({".profile": f"export PATH='{self._environ['PATH']}'\n"})

    def add_to_home(self, files):
        for name, text in files.items():
            (self.home / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (self.home / name).open("a") as file:
                file.write(text)

    def save_home(self):
        saved.save(self.home, self.folder / "saved-home")

    def restore_home(self):
        saved.restore(self.home, self.folder / "saved-home")

    def call(self, tool, **values):
        return fill(self.settings["tools"][tool], **values)

    def output(self, command, folder):
        """What a program prints in the harness's environment."""
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True}
        return subprocess.run(command, cwd=folder, env=self._environ, check=False, **streams).stdout

    def version(self):
        return self.output([self.settings["ask"][0], "--version"], self.home).decode().split()[-1]

    def run(self, command, folder, script, limit=300):
        """One of its commands, against `script`. Its output and last request stay in its folder."""
        self._server.script, log = script, self.folder / "output.log"
        # Sampling memory would take the processor from the calls that are being timed.
        start, figures = launch(self.settings[command], self._environ, folder, log, limit, not script.calls)
        if script.seen:
            first = script.seen[0]
            figures |= {"first_ms": (first.received - start) * 1e3, "first_bytes": len(first.body)}
            figures["last_ms"] = (script.seen[-1].received - start) * 1e3
            (self.folder / "request.json").write_bytes(script.seen[-1].body)
        return figures


def faults(figures, script, expected):
    """Why a run does not count. `expected` has each call's name, and the texts that its result must hold."""
    found = [f"exit code {figures['exit']}"] * bool(figures["exit"])
    if len(script.seen) != len(script.calls) + 1:
        return [*found, f"{len(script.seen)} requests for {len(script.calls)} calls"]
    for (name, texts), result in zip(expected, script.results(), strict=True):
        if not all(text in result for text in texts):
            found.append(f"wrong result of {name}")
    return found
