"""Stands between a client and a server on loopback, to lose an answer that the server has given."""

import select
import socket
import threading
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Tap(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.upstream = f"http://127.0.0.1:{self.server_address[1]}", ("127.0.0.1", port)
        self.marker, self.lost = None, threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def lose_answer_to(self, marker):
        """To the next request that holds these bytes. Its client is left waiting."""
        self.marker = marker

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseRequestHandler):
    def handle(self):
        tap, client, asked, losing = self.server, self.request, b"", False
        with suppress(ConnectionError), socket.create_connection(tap.upstream) as server:
            while data := (ready := select.select([client, server], [], [])[0][0]).recv(65536):
                if ready is client:
                    asked += data
                    if tap.marker and tap.marker in asked:
                        tap.marker, losing = None, True
                    server.sendall(data)
                elif losing:
                    tap.lost.set()
                else:
                    asked = b""
                    client.sendall(data)
