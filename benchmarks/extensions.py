"""What 200 skills and three MCP servers add to the first request: `python benchmarks/extensions.py [ROUNDS]`.

A bare home and a full one take turns. The servers are `roost mcp serve`, with their tool lists cached.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from http.client import parse_headers
from pathlib import Path
from statistics import median

ROOST = str(Path(sys.executable).with_name("roost"))
REPLY = b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"  # ends the run at once


def make_home(folder, port, skills, servers):
    """Returns the environment of its user."""
    home = folder / ".roost"
    home.mkdir(parents=True, mode=0o700)
    (folder / "work").mkdir()
    for number in range(skills):
        skill = home / f"skills/skill-{number}"
        skill.mkdir(parents=True)
        about = f"Does chore {number}. Use when the user asks for that chore or mentions its files."
        (skill / "SKILL.md").write_text(
            f"---\nname: {skill.name}\ndescription: {about}\n---\n{'Step. ' * 500}"
        )
    server = {"command": ROOST, "args": ["mcp", "serve"], "env": {"ROOST_HOME": str(folder / "server")}}
    settings = {
        "model": "m",
        "models": {"m": {"base_url": f"http://127.0.0.1:{port}/v1", "name": "m"}},
        "mcp_servers": {f"server{number}": server for number in range(servers)},
    }
    (home / "config.yaml").write_text(json.dumps(settings))
    environ = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    subprocess.run([ROOST, "mcp", "list"], cwd=folder / "work", env=environ, check=True, capture_output=True)
    return environ


def first_request(listener, environ):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    start = time.perf_counter()
    command, method = [ROOST, "run", "Hello"], b""
    with subprocess.Popen(command, cwd=Path(environ["HOME"], "work"), env=environ, **quiet):
        while method != b"POST":  # Roost first asks the server about its models
            with listener.accept()[0] as connection, connection.makefile("rb") as request:
                method = request.readline().split()[0]
                elapsed = time.perf_counter() - start
                request.read(int(parse_headers(request).get("Content-Length", 0)))
                connection.sendall(REPLY)
    return elapsed * 1000


def main(rounds):
    with socket.create_server(("127.0.0.1", 0)) as listener, tempfile.TemporaryDirectory() as scratch:
        listener.settimeout(60)
        port = listener.getsockname()[1]
        homes = make_home(Path(scratch, "bare"), port, 0, 0), make_home(Path(scratch, "full"), port, 200, 3)
        samples = [[first_request(listener, home) for home in homes] for _ in range(rounds + 1)]
    bare, full = map(median, zip(*samples[1:], strict=True))  # after a warm-up
    print(f"bare {bare:.0f} ms, with skills and servers {full:.0f} ms, ratio {full / bare:.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 15)
