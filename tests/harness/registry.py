"""The part of a Confluent Schema Registry's API that serializers use, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import unquote, urlsplit

Answer = tuple[int, dict[str, Any]]


def _error(code: int, message: str) -> Answer:
    return int(str(code)[:3]), {"error_code": code, "message": message}


class Registry:
    """A context manager. Its attributes may change while it serves."""

    def __init__(self) -> None:
        self.schemas: dict[int, dict[str, Any]] = {}
        self.subjects: dict[str, list[int]] = {}
        self.requests: list[str] = []
        self.authorization: str | None = None  # The header that it insists on.
        self.failure: Answer | None = None  # Given in place of every answer.
        self.answering = threading.Event()  # While clear, it takes requests and says nothing.
        self.answering.set()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, subject: str, schema: Any, **more: Any) -> int:
        entry = {"schema": json.dumps(schema, sort_keys=True), **more}
        with self._lock:
            number = next((n for n, known in self.schemas.items() if known == entry), len(self.schemas) + 1)
            self.schemas[number] = entry
            versions = self.subjects.setdefault(subject, [])
            if number not in versions:
                versions.append(number)
        return number

    def _version(self, subject: str, number: int) -> Answer:
        version = self.subjects[subject].index(number) + 1
        return 200, {"subject": subject, "version": version, "id": number, **self.schemas[number]}

    def _answer(self, path: list[str], body: dict[str, Any] | None) -> Answer:
        match path, body:
            case ["schemas", "ids", number], None if int(number) in self.schemas:
                return 200, self.schemas[int(number)]
            case ["schemas", "ids", _], None:
                return _error(40403, "Schema not found")
            case ["subjects", subject, "versions"], {"schema": text, **sent}:
                more = {"references": sent["references"]} if sent.get("references") else {}
                return 200, {"id": self.add(subject, json.loads(text), **more)}
            case ["subjects", subject, *_], _ if subject not in self.subjects:
                return _error(40401, "Subject not found")
            case ["subjects", subject, "versions", version], None:
                return self._version(subject, self.subjects[subject][int(version) - 1])
            case ["subjects", subject], {"schema": text}:
                for known in self.subjects[subject]:
                    if json.loads(self.schemas[known]["schema"]) == json.loads(text):
                        return self._version(subject, known)
                return _error(40403, "Schema not found")
        return _error(404, "HTTP 404 Not Found")

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        registry = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def respond(self) -> None:
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                path = urlsplit(self.path).path
                registry.requests.append(f"{self.command} {path}")
                registry.answering.wait()
                if registry.authorization not in (None, self.headers.get("Authorization")):
                    status, answer = _error(401, "Unauthorized")
                else:
                    steps = [unquote(step) for step in path.split("/")[1:]]
                    status, answer = registry.failure or registry._answer(steps, json.loads(sent or "null"))
                body = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = respond

            def log_message(self, *_: Any) -> None:
                pass

        return Handler
