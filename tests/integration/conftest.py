import select
import socket

import pytest

from harness.deployment import Deployment
from harness.paths import SLEET_BIN, SLEET_RELEASE_BIN
from harness.sleet import Sleet
from harness.stack import shared_stack


@pytest.fixture(scope="session")
def stack():
    return shared_stack()


@pytest.fixture
def binary(request):
    return SLEET_RELEASE_BIN if request.node.get_closest_marker("release_build") else SLEET_BIN


@pytest.fixture
def sleet(tmp_path, binary):
    """The command with no servers to talk to."""
    with Sleet(tmp_path / "sleet", binary) as sleet:
        yield sleet
    show_logs(sleet)


@pytest.fixture
def deployment(stack, tmp_path, binary):
    """The command on the stack, with no topics yet."""
    with Deployment(stack, tmp_path / "deployment", binary) as deployment:
        yield deployment
    show_logs(deployment)


@pytest.fixture
def outside_calls(sleet):
    """Points every server and account at one listener. Call it to learn whether anything connected."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        sleet.env |= {
            "SLEET_BROKERS": address,
            "SLEET_REDIS_URL": f"redis://{address}",
            "SENDGRID_BASE_URL": f"http://{address}",
            "SENDGRID_API_KEY": "key",
            "SLEET_EMAIL_FROM": "sleet@example.com",
            "SLEET_EMAIL_TO": "duty@example.com",
            "TWILIO_BASE_URL": f"http://{address}",
            "TWILIO_ACCOUNT_SID": "AC" + "0" * 32,
            "TWILIO_AUTH_TOKEN": "token",
            "SLEET_SMS_FROM": "+15550100",
            "SLEET_SMS_TO": "+15550101",
        }
        yield lambda: bool(select.select([listener], [], [], 0)[0])


def show_logs(sleet):
    """pytest shows this only for a test that failed."""
    for process in sleet.processes:
        print(f"--- {' '.join(process.command)}\n{process.log[-3000:]}")
