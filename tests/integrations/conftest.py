import sys
import threading

import pytest

from tests import remembering
from tests.loopback import cok_serve, model_server
from tests.scripted import DOCS, FACTS
from tests.slow import SlowModel


@pytest.fixture(scope="session")
def server():
    """`cok serve` on the sample, with a scripted model behind it."""
    slow, program = SlowModel(), [sys.executable, "-P", remembering.__file__]
    with (
        model_server(slow) as model,
        cok_serve("--docs", DOCS, "--kb", FACTS, "--model", model.url, program=program) as server,
    ):
        server.model, server.slow = model, slow
        yield server


@pytest.fixture
def go_on(server):
    """Until this is set, the server's model stalls in its answer to `SLOW`."""
    server.slow.go_on = threading.Event()
    yield server.slow.go_on
    server.slow.go_on.set()
