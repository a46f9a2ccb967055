"""What resuming 3,000 steps costs against 300: `python -m benchmarks.resume [ROUNDS]`.

The installed command makes each session, reading a file of 2 KiB a step. Then it continues them in turns, and
the time is from its launch until the server has the first request. One window holds every step, so that
request is ten times as long. In the other, an ordinary one, both sessions have been compacted.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.server import Handler, serving
from tests.support.user import User

SIZES = (300, 3000)
WINDOWS = {"never compacted": 2**22, "compacted": 128_000}


class Model(Handler):
    def answer(self, body):
        server = self.server
        server.received, server.size = time.perf_counter(), len(body)
        message = {"content": "I read the files."}
        if b'"tools":' in body[:1000] and (number := next(server.files, None)) is not None:  # or a summary
            function = {"name": "read_file", "arguments": json.dumps({"path": f"{number}.txt"})}
            message = {"tool_calls": [{"id": f"c{number}", "function": function}]}
        self.reply(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}))


def with_session(root, server, window, steps):
    user = User(root, server)
    user.forget_model()
    user.configure(model="m", models={"m": {"base_url": server.url, "name": "m", "context_window": window}})
    for number in range(steps):
        user.write(f"{number}.txt", (f"file {number} ".ljust(63, ".") + "\n") * 32)
    server.files = iter(range(steps))
    user.run("run", "--quiet", "Read the files that you need.")
    return user


def resume(user, server):
    """Milliseconds to the request, and its size."""
    launched = time.perf_counter()
    user.run("run", "--continue", "Go on.")
    return (server.received - launched) * 1000, server.size


def main(root, server, rounds):
    print(f"{'':16}{'300, ms':>9}{'3,000, ms':>11}{'ratio':>7}   requests, KiB")
    for label, window in WINDOWS.items():
        users = [with_session(root / f"{window}-{steps}", server, window, steps) for steps in SIZES]
        samples = [[resume(user, server) for user in users] for _ in range(rounds)]
        few, many = (median(pair[side][0] for pair in samples) for side in (0, 1))
        sizes = " and ".join(f"{size // 1024:,}" for _, size in samples[0])
        print(f"{label:16}{few:9.0f}{many:11.0f}{many / few:7.2f}   {sizes}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, serving(Model) as server:
        main(Path(folder).resolve(), server, int(sys.argv[1]) if sys.argv[1:] else 7)
