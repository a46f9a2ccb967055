"""The real daemon on a free port, and a small client for it."""

import json
import socket
from http.client import HTTPConnection
from typing import Any, NamedTuple

import yaml

from tests.support.user import until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Answer(NamedTuple):
    status: int
    body: Any


class Sent(NamedTuple):
    name: str
    data: Any
    id: int | None


class Events:
    """An open stream of server-sent events."""

    def __init__(self, connection):
        self._connection, self.response = connection, connection.getresponse()
        assert self.response.getheader("content-type") == "text/event-stream", self.response.read()

    def __iter__(self):
        fields = {}
        while line := self.response.readline().decode():
            if line != "\n":
                name, _, fields[name] = line.removesuffix("\n").partition(": ")
            elif "event" in fields:
                data = json.loads(fields["data"]) if fields["data"].startswith("{") else fields["data"]
                yield Sent(fields["event"], data, int(fields["id"]) if "id" in fields else None)
                fields = {}

    def through(self, name):
        """The events up to and including the next one of this name."""
        seen = []
        for event in self:
            seen.append(event)
            if event.name == name:
                return seen
        raise AssertionError(f"the stream ended without {name}: {seen}")

    def close(self):
        self.response.close()
        self._connection.close()


class Client:
    """Keywords are headers, with `_` for `-`; None leaves one out. A dict or list goes as JSON."""

    def __init__(self, port, token):
        self.port, self.token = port, token

    def send(self, method, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        headers = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, path, json.dumps(body) if isinstance(body, dict | list) else body, headers)
        return connection

    def request(self, method, path, body=None, **headers):
        connection = self.send(method, path, body, **headers)
        try:
            response = connection.getresponse()
            return Answer(response.status, json.loads(response.read()))
        finally:
            connection.close()

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def post(self, path, body=None, **headers):
        return self.request("POST", path, body, **headers)

    def stream(self, path, body=None, **headers):
        method = "GET" if body is None else "POST"
        return Events(self.send(method, path, body, Accept="text/event-stream", **headers))


class Daemon(Client):
    """`roost daemon start` for `user`, whose fixture kills it. It sets `daemon.port` in the settings."""

    def __init__(self, user):
        super().__init__(free_port(), "")
        self.user, self.log = user, user.root / "daemon.out"
        config = user.home / "config.yaml"
        settings = yaml.safe_load(config.read_text()) if config.exists() else {}
        user.configure(**settings | {"daemon": settings.get("daemon", {}) | {"port": self.port}})
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = self.user.spawn("daemon", "start", stdout=log, stderr=log)
        until(self._answers)
        self.token = (self.user.home / "token").read_text().strip()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.get("/health").status == 200
        except ConnectionError:
            return False
