"""Serve the rig's stand-ins for package repositories, image registries and release downloads.

Every host name gets the same files, over HTTP and HTTPS.
"""

import argparse
import hashlib
import shutil
import socketserver
import ssl
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import quote, unquote

MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json"


class Server(socketserver.ThreadingTCPServer):
    """Not http.server's own class, whose reverse look-up at start-up would find no DNS."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, address: tuple[str, int], roots: list[Path], log: Path) -> None:
        super().__init__(address, Handler)
        self.roots = roots
        self.log = log

    def use_tls(self, certificate: Path, key: Path) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        # The handshake happens on the first read, so a silent client blocks only its own thread.
        self.socket = context.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )

    def find(self, path: str) -> Path | None:
        parts = path.split("/")
        if ".." in parts:
            return None
        candidates = (root.joinpath(*parts) for root in self.roots)
        return next((file for file in candidates if file.is_file()), None)

    def record(self, host: str, path: str) -> None:
        with self.log.open("a") as log:
            log.write(f"{host} {quote(path, safe='/:+')}\n")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_HEAD(self) -> None:
        self.send_headers()

    def do_GET(self) -> None:
        if file := self.send_headers():
            with file.open("rb") as content:
                shutil.copyfileobj(content, self.wfile)

    def send_headers(self) -> Path | None:
        """Start the response, and return the file that is its body."""
        path = unquote(self.path.partition("?")[0])
        self.server.record(self.headers.get("Host", "-"), path)

        file = self.server.find(path)
        is_registry_ping = path == "/v2/"
        self.send_response(HTTPStatus.OK if file or is_registry_ping else HTTPStatus.NOT_FOUND)
        self.send_header("Content-Length", str(file.stat().st_size if file else 0))
        if file and file.parent.name == "manifests":
            digest = hashlib.sha256(file.read_bytes()).hexdigest()
            self.send_header("Content-Type", MANIFEST_TYPE)
            self.send_header("Docker-Content-Digest", f"sha256:{digest}")
        else:
            self.send_header("Content-Type", "application/octet-stream")
        self.end_headers()
        return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", required=True)
    parser.add_argument("--certificate", type=Path, required=True)
    parser.add_argument("--key", type=Path, required=True)
    parser.add_argument("--log", type=Path, required=True, help="made once both ports listen")
    parser.add_argument("roots", type=Path, nargs="+")
    args = parser.parse_args()

    http = Server((args.address, 80), args.roots, args.log)
    https = Server((args.address, 443), args.roots, args.log)
    https.use_tls(args.certificate, args.key)
    args.log.touch()

    threading.Thread(target=http.serve_forever, daemon=True).start()
    https.serve_forever()


if __name__ == "__main__":
    main()
