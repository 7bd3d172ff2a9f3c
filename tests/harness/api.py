"""A client of one replica that holds every answer to the OpenAPI file."""

import http.client
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import yaml
from jsonschema import Draft202012Validator  # type: ignore[import-untyped]
from websockets.sync.client import ClientConnection, connect

from harness.paths import TEMPERATURE_TOPOLOGY
from harness.process import Process
from harness.waiting import PATIENCE_S

OPENAPI_FILE = TEMPERATURE_TOPOLOGY.parents[1] / "schemas" / "openapi.yaml"
OPENAPI = yaml.safe_load(OPENAPI_FILE.read_text())
OPERATIONS = {(verb.upper(), path): op for path, ops in OPENAPI["paths"].items() for verb, op in ops.items()}
_VALIDATOR = Draft202012Validator(OPENAPI)


def _resolved(node: Any) -> Any:
    if "$ref" not in node:
        return node
    _, section, kind, name = node["$ref"].split("/")
    return OPENAPI[section][kind][name]


def parameter_names(operation: Any) -> set[str]:
    return {p["name"] for p in map(_resolved, operation.get("parameters", [])) if p["in"] == "query"}


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)


class Api:
    """`succeeded` collects the operations that gave their documented success."""

    def __init__(self, replica: Process, headers: Mapping[str, str] | None = None) -> None:
        self.replica = replica
        self.port = int(replica.wait_for_log(r"http: listening on \S+:(\d+)\s")[1])
        self.headers = dict(headers or {})
        self.succeeded: set[tuple[str, str]] = set()

    def call(
        self, method: str, target: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Answer:
        """`body` is sent as JSON, or as it is if it is bytes."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        typed = {} if body is None else {"Content-Type": "application/json"}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)) as connection:
            connection.request(method, target, data, typed | self.headers | dict(headers or {}))
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read().decode())
        for verb, path in OPERATIONS:
            if verb == method and re.fullmatch(re.sub("{.*?}", "[^/]+", path), target.partition("?")[0]):
                self._check((verb, path), body, answer)
        return answer

    def get(self, path: str, **query: Any) -> Any:
        answer = self.call("GET", f"/api/{path}?{urlencode(query)}")
        assert answer.status == 200, answer.text
        return answer.json

    def list_all(self, path: str, **query: Any) -> list[Any]:
        page = self.get(path, **query)
        return [
            *page[path],
            *(self.list_all(path, **query | {"cursor": page["next"]}) if page["next"] else []),
        ]

    @contextmanager
    def live(self, query: str = "", **headers: str) -> Iterator[ClientConnection]:
        url = f"ws://127.0.0.1:{self.port}/api/live{query}"
        with connect(
            url, additional_headers=self.headers | headers, proxy=None, open_timeout=PATIENCE_S
        ) as socket:
            self.succeeded.add(("GET", "/api/live"))
            yield socket

    def _check(self, key: tuple[str, str], body: Any, answer: Answer) -> None:
        operation = OPERATIONS[key]
        response = _resolved(
            operation["responses"]["default" if answer.status >= 400 else str(answer.status)]
        )
        if "content" in response:
            kind = answer.headers.get_content_type()
            value = answer.json if kind == "application/json" else answer.text
            _VALIDATOR.evolve(schema=response["content"][kind]["schema"]).validate(value)
        else:
            assert answer.text == ""
        if answer.status < 400:
            self.succeeded.add(key)
            if body is not None:
                schema = operation["requestBody"]["content"]["application/json"]["schema"]
                _VALIDATOR.evolve(schema=schema).validate(body)


def messages(socket: ClientConnection, kind: str) -> Iterator[Any]:
    """The data of each message of this type. Those of every type are checked."""
    while True:
        message = json.loads(socket.recv(PATIENCE_S))
        _VALIDATOR.evolve(schema=OPENAPI["components"]["schemas"]["Message"]).validate(message)
        if message["type"] == kind:
            yield message["data"]
