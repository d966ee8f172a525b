"""Loopback servers that send exactly the bytes a test asks for, and certificates for them."""

import contextlib
import json
import select
import shutil
import socket
import struct
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

# How long a test waits for something that should happen at once.
PATIENCE = 20

ANSWER = {"answer_json": {"claim": "16.2 bar", "citations": ["d1"]}, "retrieved_ids": ["d1", "d2"]}


def as_bytes(value):
    return value if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False).encode()


def head(status=200, **headers):
    lines = [f"HTTP/1.1 {status} X", *(f"{name.replace('_', '-')}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def whole(body=ANSWER, status=200, **headers):
    """A reply with a length. A body that is not bytes is sent as JSON."""
    return head(status, Content_Length=len(as_bytes(body)), **headers) + as_bytes(body)


def chunks(*pieces):
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)


def chunked(*pieces, **headers):
    return head(Transfer_Encoding="chunked", **headers) + chunks(*pieces, b"")


def event(data, name=None):
    return (f"event: {name}\n".encode() if name else b"") + b"data: " + as_bytes(data) + b"\n\n"


def delta(finish=None, **fields):
    """An event in the style of OpenAI's chat completions."""
    return event({"choices": [{"delta": fields, "finish_reason": finish}]})


def stream(*events):
    return chunked(*events, Content_Type="text/event-stream; charset=utf-8")


@dataclass
class Request:
    """What a server read, and the means to answer it. `turn` counts the requests on its connection, from 0."""

    method: str
    path: str
    headers: dict
    body: bytes
    sock: socket.socket
    turn: int
    open: bool = True

    @property
    def json(self):
        return json.loads(self.body)

    def send(self, data):
        self.sock.sendall(data)

    def trickle(self, data, pause=0.0002):
        for byte in data:
            self.send(bytes([byte]))
            time.sleep(pause)

    def close(self, reset=False):
        if reset:
            self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.open = False

    def wait_for_client(self):
        """Wait, without reading, until the client sends more or hangs up."""
        select.select([self.sock], [], [], PATIENCE)


class Server:
    """Answers each request with `reply`: bytes, or a function of the request that may return bytes.

    Connections stay open until the function closes them. `ended` is released once for each that has ended.
    """

    def __init__(self, reply=None, tls=None, host="127.0.0.1"):
        self.requests = []
        self.connections = []
        self.ended = threading.Semaphore(0)
        self._reply, self._tls = reply or whole(), tls
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._listener = socket.create_server((host, 0), family=family, backlog=1024)
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}/ask"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for sock in (self._listener, *self.connections):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(sock, socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, sock):
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            sock = self._tls.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
        self.connections.append(sock)
        with sock, contextlib.suppress(OSError):
            if self._tls:
                _shake_hands(sock)
            with sock.makefile("rb") as file:
                self._converse(sock, file)
        self.ended.release()

    def _converse(self, sock, file):
        for turn, line in enumerate(file):
            method, path, _ = line.decode().split()
            fields = (field.decode("latin-1").partition(":") for field in iter(lambda: file.readline().strip(), b""))
            headers = {name.lower(): value.strip() for name, _, value in fields}
            request = Request(method, path, headers, file.read(int(headers.get("content-length", 0))), sock, turn)
            self.requests.append(request)
            reply = self._reply(request) if callable(self._reply) else self._reply
            if reply:
                request.send(reply)
            if not request.open:
                return


def _shake_hands(sock):
    try:
        sock.do_handshake()
    except OSError:
        # Closing over unread bytes would send a reset, which can overtake the alert that says what was wrong.
        while socket.socket.recv(sock, 1 << 16):
            pass
        raise


def then_close(reply, reset=False):
    """A server's function that sends `reply` and hangs up."""
    return lambda request: request.close(reset) or reply


def tunnel_to(server):
    """A proxy's function that joins each CONNECT to `server`, whichever host it names."""

    def relay(request):
        request.send(head())
        request.close()
        with socket.create_connection(("127.0.0.1", server.port)) as far:
            while ready := select.select([request.sock, far], [], [], PATIENCE)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    return
                (request.sock if ready[0] is far else far).sendall(data)

    return relay


@dataclass(frozen=True)
class Certificates:
    """A private authority, with `server.pem`, `client.pem` and their `.key` files, which it signed."""

    folder: Path

    def __getitem__(self, name):
        return str(self.folder / name)

    def server_context(self, ask_client=False, name="server"):
        import ssl

        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self["ca.pem"])
        context.load_cert_chain(self[f"{name}.pem"], self[f"{name}.key"])
        context.verify_mode = ssl.CERT_REQUIRED if ask_client else ssl.CERT_NONE
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def make_certificates(folder):
    """The server's certificate is good for 127.0.0.1 and rag.invalid, and for no other name.

    `branch.pem` is another for that server, with its chain: the intermediate authority `middle.pem` signed it.
    """
    pytest.importorskip("ssl")
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl program")

    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)

    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    (folder / "names").write_text("subjectAltName=IP:127.0.0.1,DNS:rag.invalid\n")
    openssl(f"req -x509 {key} -keyout ca.key -out ca.pem -days 2 -subj /CN=authority")
    for serial, name in enumerate(("server", "client"), 1):
        openssl(f"req {key} -keyout {name}.key -out request -subj /CN={name}")
        openssl(f"x509 -req -in request -CA ca.pem -CAkey ca.key -set_serial {serial} -extfile names -out {name}.pem")
    (folder / "authority").write_text("basicConstraints=critical,CA:TRUE\n")
    for name, signer, extensions in (("middle", "ca", "authority"), ("branch", "middle", "names")):
        openssl(f"req {key} -keyout {name}.key -out request -subj /CN={name}")
        signed = f"-CA {signer}.pem -CAkey {signer}.key -set_serial 3"
        openssl(f"x509 -req -in request {signed} -extfile {extensions} -out {name}.pem")
    (folder / "branch.pem").write_text((folder / "branch.pem").read_text() + (folder / "middle.pem").read_text())
    return Certificates(folder)
