"""A receiver of callbacks on loopback."""

import base64
import json
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.service.live import wait_until

SECRET = "whsec_" + base64.b64encode(b"a key that only the tests use").decode()


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes
    moment: float

    @property
    def job(self):
        """As the specification's own library reads it. It refuses a wrong signature, or an old one."""
        return Webhook(SECRET).verify(self.body, self.headers)


class Receiver:
    """`answers` maps a path to a function from the post to a status code. Other paths get 204.

    With a `certificate`, a file that also holds its key, it speaks HTTPS.
    """

    def __init__(self, certificate=None):
        self.posts, self.answers, self.location = [], {}, "/"
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                length = int(self.headers.get("content-length", 0))
                post = Post(self.path, dict(self.headers), self.rfile.read(length), time.monotonic())
                if len(post.body) < length:  # Its sender was killed.
                    return
                receiver.posts.append(post)
                status = receiver.answers.get(self.path, lambda _: 204)(post)
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.send_header("Location", receiver.location)
                    self.end_headers()

            do_GET = do_CONNECT = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.settings = {"callback_hosts": f"127.0.0.1:{self.port}", "callback_secret": SECRET}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def about(self, job_id, count=0):
        """The posts about a job, once there are `count`."""

        def found():
            return [post for post in self.posts if json.loads(post.body)["id"] == job_id]

        wait_until(lambda: len(found()) >= count, 60)
        return found()
