"""A stand-in for an application: it greets with the text of the release that it started with."""

import json
import os
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RELEASE = json.loads(Path("/srv/shop/release.json").read_text())


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if "greeting" not in RELEASE:
            self.send_error(500)
            return
        body = f"{RELEASE['greeting']} from {socket.gethostname()}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


server = ThreadingHTTPServer((sys.argv[1], int(sys.argv[2])), Shop)
# systemd holds `systemctl restart` until this says that the port is open.
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"READY=1", os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
server.serve_forever()
