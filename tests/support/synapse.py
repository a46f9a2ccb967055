"""A real Matrix homeserver on loopback, and people who use it. `make test` installs it in .synapse/."""

import base64
import json
import os
import subprocess
from pathlib import Path
from urllib.parse import quote

from tests.support.daemon import Client, free_port
from tests.support.user import until

INSTALLED = Path(__file__).parents[2] / ".synapse/installed"
_UNLIMITED = {"per_second": 1000, "burst_count": 1000}


class Synapse:
    """It federates with nobody. The limit on messages is Synapse's own: ten at once, then one in 5 s."""

    def __init__(self, folder):
        self.port, self._log = free_port(), folder / "synapse.log"
        self.url = f"http://127.0.0.1:{self.port}"
        listener = {"port": self.port, "type": "http", "bind_addresses": ["127.0.0.1"]}
        settings = {
            "server_name": "localhost",
            "listeners": [listener | {"resources": [{"names": ["client", "media"]}]}],
            "database": {"name": "sqlite3", "args": {"database": ":memory:"}},
            "signing_key": f"ed25519 a_test {base64.b64encode(os.urandom(32)).decode().rstrip('=')}",
            "macaroon_secret_key": os.urandom(16).hex(),
            "report_stats": False,
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "bcrypt_rounds": 4,
            "rc_registration": _UNLIMITED,
        }
        (folder / "synapse.yaml").write_text(json.dumps(settings))
        command = [
            INSTALLED.with_name("bin") / "python",
            "-m",
            "synapse.app.homeserver",
            "-c",
            "synapse.yaml",
        ]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log)

    def wait_until_up(self):
        until(self._answers, seconds=100)

    def register(self, name):
        request = {"username": f"{name}-{os.urandom(4).hex()}", "password": os.urandom(8).hex()}
        request["auth"] = {"type": "m.login.dummy"}
        made = Account(self.port, "", None).call("POST", "register", request)
        account = Account(self.port, made["user_id"], made["access_token"])
        account.call("PUT", f"profile/{quote(account.id)}/displayname", {"displayname": name.title()})
        return account

    def close(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, self._log.read_text()
        try:
            return Client(self.port, "").get("/_matrix/client/versions", Authorization=None).status == 200
        except ConnectionError:
            return False


class Account:
    def __init__(self, port, user_id, token):
        self.id, self.token = user_id, token
        self._client = Client(port, token)

    def call(self, method, path, body=None):
        anonymous = {} if self.token else {"Authorization": None}
        status, answer = self._client.request(method, f"/_matrix/client/v3/{path}", body, **anonymous)
        assert status == 200, answer
        return answer

    def make_room(self, *guests, **details):
        return self.call("POST", "createRoom", {"invite": [guest.id for guest in guests], **details})[
            "room_id"
        ]

    def join(self, room):
        self.call("POST", f"join/{quote(room)}", {})

    def members(self, room):
        return self.call("GET", f"rooms/{quote(room)}/joined_members")["joined"]

    def put(self, room, kind, content):
        return self.call("PUT", f"rooms/{quote(room)}/send/{kind}/{os.urandom(8).hex()}", content)["event_id"]

    def say(self, room, body, *mentioned, **content):
        mentions = {"m.mentions": {"user_ids": [account.id for account in mentioned]}}
        return self.put(room, "m.room.message", {"msgtype": "m.text", "body": body} | mentions | content)

    def react(self, room, event_id, emoji):
        relation = {"rel_type": "m.annotation", "event_id": event_id, "key": emoji}
        return self.put(room, "m.reaction", {"m.relates_to": relation})

    def upload(self, content):
        answer = self._client.post(
            "/_matrix/media/v3/upload", content, Content_Type="application/octet-stream"
        )
        return answer.body["content_uri"]

    def read(self, room, sender, kind="m.room.message"):
        """What `sender` has put in the room, oldest first."""
        events = self.call("GET", f"rooms/{quote(room)}/messages?dir=f&limit=1000")["chunk"]
        return [event for event in events if (event["sender"], event["type"]) == (sender.id, kind)]
