import pytest

from app.console import feed
from tests.app.console.fake_client import FakeClient


@pytest.fixture(autouse=True)
def steady_polls(monkeypatch):
    monkeypatch.setattr(feed, "POLL_S", 0.08)
    monkeypatch.setattr(feed, "STALE_S", 600)  # however slow the machine


@pytest.fixture
def client():
    return FakeClient()
