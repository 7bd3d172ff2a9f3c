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


def show_logs(sleet):
    """pytest shows this only for a test that failed."""
    for process in sleet.processes:
        print(f"--- {' '.join(process.command)}\n{process.log[-3000:]}")
