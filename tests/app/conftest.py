import sys

import pytest

from app.cli import main


@pytest.fixture
def roost(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["roost", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return call
