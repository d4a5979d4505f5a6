from contextlib import ExitStack, closing

import pytest

from tests.fleet.shift.rehearsal import Rehearsal


@pytest.fixture
def rehearse():
    with ExitStack() as stack:
        yield lambda *given, **named: stack.enter_context(closing(Rehearsal(*given, **named)))
