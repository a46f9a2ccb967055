"""The least that a Python agent loop can do: no log, gate, settings or streaming. `speed.py` runs it."""

import json
import sys
from http.client import HTTPConnection
from pathlib import Path

connection = HTTPConnection("127.0.0.1", int(sys.argv[1]))
sent = [json.dumps({"role": "user", "content": sys.argv[2]}).encode()]
while True:
    connection.request("POST", "/v1/chat/completions", b'{"messages":[%b]}' % b",".join(sent))
    reply = json.load(connection.getresponse())["choices"][0]["message"]
    if not reply.get("tool_calls"):
        break
    (call,) = reply["tool_calls"]
    text = Path(json.loads(call["function"]["arguments"])["path"]).read_text()
    result = {"role": "tool", "tool_call_id": call["id"], "content": text}
    sent += [json.dumps(message).encode() for message in (reply, result)]
