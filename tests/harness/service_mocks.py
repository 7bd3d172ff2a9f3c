"""SES, FCM, Slack, PagerDuty, a webhook's receiver and a plain endpoint on loopback.

Signatures are checked from their specifications, with none of the code that makes them.
"""

import base64
import calendar
import functools
import hashlib
import hmac
import json
import re
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from harness.mocks import Answer, Message, MockService, Request, require, require_email

CLOCK_SKEW_S = 300


def _mac(key: bytes, text: str | bytes) -> bytes:
    return hmac.digest(key, text.encode() if isinstance(text, str) else text, "sha256")


def _size(texts: Iterable[str]) -> int:
    return sum(len(text.encode()) for text in texts)


class SesMock(MockService):
    access_key_id = "AKIAMOCKMOCKMOCK0000"
    secret = "mock/Secret+Access:Key9f3c1d5e8b2a6047c3"
    session_token = "mock/Session+Token=="
    region = "eu-west-1"
    path = "/v2/email/outbound-emails"
    success = 200

    def env(self, *recipients: str) -> dict[str, str]:
        return {
            "SES_BASE_URL": self.url,
            "SES_ACCESS_KEY_ID": self.access_key_id,
            "SES_SECRET_ACCESS_KEY": self.secret,
            "SES_SESSION_TOKEN": self.session_token,
            "SES_REGION": self.region,
            "SLEET_EMAIL_FROM": "sleet@example.com",
            "SLEET_EMAIL_TO": ",".join(recipients) or "duty@example.com",
        }

    def _authenticate(self, request: Request) -> None:
        headers, stamp = request.headers, request.headers["X-Amz-Date"]
        age = time.time() - calendar.timegm(time.strptime(stamp, "%Y%m%dT%H%M%SZ"))
        require(abs(age) < CLOCK_SKEW_S, 403, "the signature has expired")
        require(headers.get_all("X-Amz-Security-Token") == [self.session_token], 403, "bad session token")
        scheme, _, rest = headers["Authorization"].partition(" ")
        given = dict(part.strip().split("=", 1) for part in rest.split(","))
        scope = [stamp[:8], self.region, "ses", "aws4_request"]
        require(given["Credential"] == "/".join([self.access_key_id, *scope]), 403, "bad credential scope")

        names = given["SignedHeaders"].split(";")
        require({"host", "x-amz-date", "x-amz-security-token"} <= {*names}, 403, "too few signed headers")
        lines = [f"{name}:{headers[name].strip()}" for name in sorted(names)]
        body_hash = hashlib.sha256(request.body).hexdigest()
        canonical = "\n".join(["POST", request.path, "", *lines, "", ";".join(sorted(names)), body_hash])
        text = ["AWS4-HMAC-SHA256", stamp, "/".join(scope), hashlib.sha256(canonical.encode()).hexdigest()]
        key = functools.reduce(_mac, scope, f"AWS4{self.secret}".encode())
        signature = _mac(key, "\n".join(text)).hex()
        require((scheme, given["Signature"]) == (text[0], signature), 403, "the signature does not match")

    def _parse(self, body: str) -> Message:
        mail = json.loads(body)
        [to], content = mail["Destination"]["ToAddresses"], mail["Content"]["Simple"]
        text, subject = content["Body"]["Text"], content["Subject"]
        for part in (text, subject):
            require(part["Data"].isascii() or part["Charset"] == "UTF-8", 400, "not in its character set")
        return require_email(Message(mail["FromEmailAddress"], to, text["Data"], subject["Data"]))


@functools.cache
def _rsa_key() -> tuple[str, int]:
    """A throw-away private key in PEM form, and its modulus."""
    pem = subprocess.check_output(["openssl", "genrsa", "2048"], text=True)
    modulus = subprocess.check_output(["openssl", "rsa", "-noout", "-modulus"], input=pem, text=True)
    return pem, int(modulus.partition("=")[2], 16)


def _jwt_claims(token: str) -> Any:
    require(re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", token, re.ASCII), 400, "not in unpadded base64url")
    header, claims, signature = (base64.urlsafe_b64decode(part + "==") for part in token.split("."))
    require(json.loads(header) == {"alg": "RS256", "typ": "JWT"}, 400, "not RS256")
    sha256_prefix = bytes.fromhex("003031300d060960864801650304020105000420")
    digest = sha256_prefix + hashlib.sha256(token.rpartition(".")[0].encode()).digest()
    opened = pow(int.from_bytes(signature), 65537, _rsa_key()[1]).to_bytes(256)
    require(opened == b"\0\1" + digest.rjust(254, b"\xff"), 400, "the signature does not match")
    return json.loads(claims)


class FcmMock(MockService):
    """It is the token endpoint too. Clear `tokens` to revoke them."""

    secret = "ya29.mock-access-token-"
    client_email = "sleet@example.com"
    path = "/v1/projects/mock-project/messages:send"
    success = 200

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self.tokens: list[str] = []
        self.exchanges = 0
        self.token_life_s = 3599
        self.key_revoked = False
        self.credentials = directory / "service account.json"
        account = {
            "type": "service_account",
            "project_id": "mock-project",
            "private_key": _rsa_key()[0],
            "client_email": self.client_email,
            "token_uri": f"{self.url}/token",
        }
        self.credentials.write_text(json.dumps(account, indent=2))

    def env(self, *recipients: str) -> dict[str, str]:
        return {
            "FCM_BASE_URL": self.url,
            "FCM_CREDENTIALS_FILE": str(self.credentials),
            "SLEET_PUSH_TO": ",".join(recipients) or "topic:duty",
        }

    def answer(self, request: Request) -> Answer | None:
        if request.path == "/token":
            return self._exchange(request)
        if request.headers["Authorization"] not in [f"Bearer {token}" for token in self.tokens]:
            return 401, {}, b'{"error": {"code": 401, "status": "UNAUTHENTICATED"}}'
        return super().answer(request)

    def _exchange(self, request: Request) -> Answer:
        require(request.headers.get_content_type() == "application/x-www-form-urlencoded", 400, "not a form")
        form = dict(parse_qsl(request.body.decode(), strict_parsing=True))
        require(form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer", 400, "wrong grant")
        claims = _jwt_claims(form["assertion"])
        require(
            (claims["iss"], claims["aud"]) == (self.client_email, f"{self.url}/token"), 400, "wrong party"
        )
        require(claims["scope"] == "https://www.googleapis.com/auth/cloud-platform", 400, "wrong scope")
        require(abs(claims["iat"] - time.time()) < CLOCK_SKEW_S, 400, "issued at another time")
        require(0 < claims["exp"] - claims["iat"] <= 3600, 400, "valid for over an hour")
        if self.key_revoked:
            refusal = {"error": "invalid_grant", "error_description": form["assertion"]}
            return 400, {}, json.dumps(refusal).encode()
        with self._changed:
            self.exchanges += 1
            token = f"{self.secret}{self.exchanges}"
            self.tokens.append(token)
        return 200, {}, json.dumps({"access_token": token, "expires_in": self.token_life_s}).encode()

    def _authenticate(self, request: Request) -> None:
        pass

    def _parse(self, body: str) -> Message:
        message = json.loads(body)["message"]
        [target] = message.keys() & {"token", "topic", "condition"}
        shown, data = message["notification"], message["data"]
        require(all(isinstance(value, str) for value in data.values()), 400, "data holds more than strings")
        size = _size([*shown, *shown.values(), *data, *data.values()])
        require(size <= (2048 if target == "topic" else 4096), 400, "too big")
        return Message(target, message[target], shown["body"], shown["title"], message)

    def _error(self, status: int, text: str, bad_sender: bool) -> dict[str, Any]:
        codes = {
            400: "INVALID_ARGUMENT",
            403: "SENDER_ID_MISMATCH",
            404: "UNREGISTERED",
            429: "QUOTA_EXCEEDED",
        }
        return {"error": {"code": status, "message": text, "details": [{"errorCode": codes.get(status)}]}}


class SlackMock(MockService):
    secret = "q7Zr2Lx9Vb4Tn8WcMockHook"
    path = f"/services/T0/B0/{secret}"
    success = 200

    def env(self, *recipients: str) -> dict[str, str]:
        return {"SLACK_WEBHOOK_URL": self.url + self.path}

    def _parse(self, body: str) -> Message:
        post = json.loads(body)
        text = post["text"]
        require(0 < len(text) <= 40_000, 400, "no text, or too much")
        require(post["mrkdwn"] is False and not re.search("[<>]", text), 400, "markup would be live")
        shown = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        return Message("", "", shown, json=post)

    def _receipt(self) -> bytes:
        return b"ok"


class PagerDutyMock(MockService):
    """A message's `to` is its dedup_key, and its `subject` the action."""

    secret = "R0mock7key3f9c1d5e8b2a6047c3e1b9"
    path = "/v2/enqueue"
    success = 202

    def env(self, *recipients: str) -> dict[str, str]:
        return {"PAGERDUTY_BASE_URL": self.url, "PAGERDUTY_ROUTING_KEY": self.secret}

    def _parse(self, body: str) -> Message:
        event = json.loads(body)
        require(event["routing_key"] == self.secret, 400, "Invalid routing key")
        require(_size([body]) <= 512_000 and 0 < len(event["dedup_key"]) <= 255, 400, "too long")
        action, summary = event["event_action"], ""
        require(action in ("trigger", "resolve"), 400, "unknown action")
        if action == "trigger":
            payload = event["payload"]
            summary = payload["summary"]
            require(0 < len(summary) <= 1024 and payload["source"], 400, "bad summary or source")
            require(payload["severity"] in ("critical", "error", "warning", "info"), 400, "unknown severity")
        return Message("", event["dedup_key"], summary, action, event)

    def _error(self, status: int, text: str, bad_sender: bool) -> dict[str, Any]:
        return {"status": "invalid event", "errors": ["Invalid routing key" if bad_sender else text]}


class WebhookMock(MockService):
    """A message's `to` is its Webhook-Id, and its `subject` the type."""

    key = bytes(range(32))
    secret = "whsec_" + base64.b64encode(key).decode()
    path = "/hooks/cold?token=Xk29fLq8Zm"
    success = 204

    def env(self, *recipients: str) -> dict[str, str]:
        return {"SLEET_WEBHOOK_URL": self.url + self.path, "SLEET_WEBHOOK_SECRET": self.secret}

    def _authenticate(self, request: Request) -> None:
        identity, stamp = request.headers["webhook-id"], request.headers["webhook-timestamp"]
        require(abs(int(stamp) - time.time()) < CLOCK_SKEW_S, 401, "too old")
        signature = base64.b64encode(_mac(self.key, f"{identity}.{stamp}.".encode() + request.body)).decode()
        require(
            request.headers["webhook-signature"] == f"v1,{signature}", 401, "the signature does not match"
        )

    def _read(self, request: Request) -> Message:
        message = super()._read(request)
        return Message("", request.headers["webhook-id"], message.text, message.subject, message.json)

    def _parse(self, body: str) -> Message:
        event = json.loads(body)
        return Message("", "", event["summary"], event["type"], event)


class EndpointMock(MockService):
    """A message's `sender` is its Idempotency-Key, `to` its path and `subject` its method."""

    secret = "mock7endpoint3f9c1d5e8b2a"
    success = 200

    def __init__(self) -> None:
        super().__init__()
        self.requests: list[Request] = []

    def env(self, *recipients: str) -> dict[str, str]:
        return {
            "SLEET_TRIGGERS_URL": f"{self.url}/events?token={self.secret}",
            "SLEET_TRIGGERS_AUTHORIZATION": f"Bearer {self.secret}",
        }

    def _read(self, request: Request) -> Message:
        self.requests.append(request)
        text = request.body.decode()
        parsed = self._parse(text).json if request.headers.get_content_type() == self.content_type else None
        return Message(request.headers["Idempotency-Key"], request.path, text, request.method, parsed)

    def _parse(self, body: str) -> Message:
        return Message("", "", body, json=json.loads(body))
