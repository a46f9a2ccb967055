"""A loopback server that answers each path with JSON, to stand in for Ollama, LM Studio and vLLM."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def json_server():
    """Put an answer, or a function of the request's body, in `routes`. Any other path is a 404."""
    state = SimpleNamespace(routes={}, seen=[], url="")

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            state.seen.append(self.path)
            route = state.routes.get(self.path)
            payload = json.dumps(route(body) if callable(route) else route).encode()
            self.send_response(404 if route is None else 200)
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
