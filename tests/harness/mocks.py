"""Outside services on loopback, SendGrid and Twilio first. Like the real ones, they refuse a bad request."""

import base64
import json
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message as Headers
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl


@dataclass(frozen=True)
class Message:
    sender: str
    to: str
    text: str
    subject: str = ""
    # The whole JSON body, for the services whose tests need more than the text.
    json: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Headers
    body: bytes


Answer = tuple[int, dict[str, str], bytes]


@dataclass(frozen=True)
class Attempt:
    """A well-formed request. `status` is None if it got no answer."""

    message: Message
    status: int | None
    at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True)
class Fault:
    """An error to answer with. Without a status, the request hangs until `heal` and is then dropped."""

    status: int | None = None
    retry_after: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    # Blames the sender, as a service does for an unverified one.
    bad_sender: bool = False
    padding: int = 0
    # In place of the service's usual error.
    body: bytes | None = None


HANG = Fault()


class RefusalError(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def require(condition: object, status: int, cause: str) -> None:
    if not condition:
        raise RefusalError(status, cause)


@dataclass
class _Rule:
    fault: Fault
    times: int | None
    when: Callable[[Message], bool] | None


class MockService(ABC):
    """A context manager. Every error it answers with echoes the credentials, as a careless service might."""

    secret: ClassVar[str]
    authorization: ClassVar[str | None] = None
    path: ClassVar[str]
    content_type: ClassVar[str] = "application/json"
    success: ClassVar[int]

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._attempts: list[Attempt] = []
        self._rules: list[_Rule] = []
        self._heals = 0
        self._answers_held = False
        self.malformed: list[str] = []
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.heal()
        self._server.shutdown()
        self._server.server_close()

    @property
    def attempts(self) -> list[Attempt]:
        with self._changed:
            return [*self._attempts]

    @property
    def accepted(self) -> list[Message]:
        return [attempt.message for attempt in self.attempts if attempt.status == self.success]

    def fail(
        self, fault: Fault, times: int | None = None, when: Callable[[Message], bool] | None = None
    ) -> None:
        """Applies to the next `times` messages that match, or to all until `heal`. Earlier rules go first."""
        with self._changed:
            self._rules.append(_Rule(fault, times, when))

    def hold_answers(self) -> None:
        """Accepts messages, but says so only at `heal`."""
        with self._changed:
            self._answers_held = True

    def heal(self) -> None:
        with self._changed:
            self._rules.clear()
            self._answers_held = False
            self._heals += 1
            self._changed.notify_all()

    def answer(self, request: Request) -> Answer | None:
        echo = f"{request.headers['Authorization']} {self.secret}"
        try:
            message = self._read(request)
        except (RefusalError, ValueError, LookupError, TypeError) as error:
            self.malformed.append(repr(error))
            status = error.status if isinstance(error, RefusalError) else 400
            return status, {}, json.dumps(self._error(status, f"{error} {echo}", False)).encode()

        fault = self._record(message)
        if fault is None:
            return self.success, {}, self._receipt()
        if fault.status is None:
            return None
        wait = {} if fault.retry_after is None else {"Retry-After": str(fault.retry_after)}
        content = json.dumps(self._error(fault.status, f"injected fault {echo}", fault.bad_sender))
        return fault.status, {**wait, **fault.headers}, fault.body or (content + " " * fault.padding).encode()

    def _read(self, request: Request) -> Message:
        require(
            (request.method, request.path) == ("POST", self.path), 404, f"no such resource: {request.path}"
        )
        self._authenticate(request)
        require(request.headers.get_content_type() == self.content_type, 415, "wrong content type")
        return self._parse(request.body.decode())

    def _authenticate(self, request: Request) -> None:
        require(request.headers["Authorization"] == self.authorization, 401, "bad credentials")

    def _record(self, message: Message) -> Fault | None:
        with self._changed:
            rules = (r for r in self._rules if r.times != 0 and (r.when is None or r.when(message)))
            rule = next(rules, None)
            if rule and rule.times:
                rule.times -= 1
            status = rule.fault.status if rule else self.success
            self._attempts.append(Attempt(message, status))
            if status is None or self._answers_held:
                heals = self._heals
                self._changed.wait_for(lambda: self._heals != heals)
            return rule.fault if rule else None

    @abstractmethod
    def env(self, *recipients: str) -> dict[str, str]:
        """The variables that turn the channel on and point it here."""

    @abstractmethod
    def _parse(self, body: str) -> Message: ...

    def _receipt(self) -> bytes:
        return b""

    def _error(self, status: int, text: str, bad_sender: bool) -> dict[str, Any]:
        return {"message": text}


def require_email(message: Message) -> Message:
    for address in (message.sender, message.to):
        require(re.fullmatch(r"[^@\s]+@[^@\s]+\.[^@\s]+", address), 400, f"bad address {address!r}")
    require(re.fullmatch(r"[^\r\n]{1,998}", message.subject), 400, "the subject is not one line")
    require(message.text, 400, "no text")
    return message


class SendGridMock(MockService):
    secret = "SG.mock-key.q7Zr2Lx9Vb4Tn8Wc"
    authorization = f"Bearer {secret}"
    path = "/v3/mail/send"
    success = 202

    def env(self, *recipients: str) -> dict[str, str]:
        return {
            "SENDGRID_BASE_URL": self.url,
            "SENDGRID_API_KEY": self.secret,
            "SLEET_EMAIL_FROM": "sleet@example.com",
            "SLEET_EMAIL_TO": ",".join(recipients) or "duty@example.com",
        }

    def _parse(self, body: str) -> Message:
        mail = json.loads(body)
        require(mail.keys() == {"personalizations", "from", "subject", "content"}, 400, f"fields {[*mail]}")
        [personalization], [content] = mail["personalizations"], mail["content"]
        [to] = personalization["to"]
        require(content["type"] == "text/plain", 400, "no plain text")
        return require_email(Message(mail["from"]["email"], to["email"], content["value"], mail["subject"]))

    def _error(self, status: int, text: str, bad_sender: bool) -> dict[str, Any]:
        return {"errors": [{"message": text, "field": "from.email" if bad_sender else None}]}


class TwilioMock(MockService):
    account_sid = "AC" + "0" * 32
    secret = "mock7token3f9c1d5e8b2a6047c3e1b9"
    authorization = "Basic " + base64.b64encode(f"{account_sid}:{secret}".encode()).decode()
    path = f"/2010-04-01/Accounts/{account_sid}/Messages.json"
    content_type = "application/x-www-form-urlencoded"
    success = 201

    def env(self, *recipients: str) -> dict[str, str]:
        return {
            "TWILIO_BASE_URL": self.url,
            "TWILIO_ACCOUNT_SID": self.account_sid,
            "TWILIO_AUTH_TOKEN": self.secret,
            "SLEET_SMS_FROM": "+15555550100",
            "SLEET_SMS_TO": ",".join(recipients) or "+15555550101",
        }

    def _parse(self, body: str) -> Message:
        require(re.fullmatch(r"([\w.~*+&=-]|%[0-9A-Fa-f]{2})+", body, re.ASCII), 400, "not form-encoded")
        pairs = parse_qsl(body, strict_parsing=True, errors="strict")
        names = sorted(name for name, _ in pairs)
        require(names in (["Body", "From", "To"], ["Body", "MessagingServiceSid", "To"]), 400, f"{names}")
        form = dict(pairs)
        for number in (form[name] for name in ("From", "To") if name in form):
            require(re.fullmatch(r"\+[1-9]\d{6,14}", number), 400, f"not an E.164 number: {number!r}")
        require(len(form["Body"].encode("utf-16-le")) <= 2 * 1600, 400, "over 1,600 characters")
        return Message(form.get("From") or form["MessagingServiceSid"], form["To"], form["Body"])

    def _receipt(self) -> bytes:
        return json.dumps({"sid": "SM" + "0" * 32, "status": "queued"}).encode()

    def _error(self, status: int, text: str, bad_sender: bool) -> dict[str, Any]:
        code = 21606 if bad_sender else {400: 21211, 401: 20003}.get(status, 20000 + status)
        return {"code": code, "message": text, "status": status}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, service: MockService) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.service = service


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        # A client that times out or is killed hangs up at any point.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        request = Request(self.command, self.path, self.headers, body)
        answer = self.server.service.answer(request) if len(body) == length else None
        if answer is None:
            self.close_connection = True
            return
        status, headers, content = answer
        self.send_response(status)
        standard = {"Content-Type": "application/json", "Content-Length": str(len(content))}
        for name, value in (standard | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_PUT = do_DELETE = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass
