import pytest

from tests.firmware_bridge.wires import Wires


@pytest.fixture
def wires():
    with Wires() as made:
        yield made
