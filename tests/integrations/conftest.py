import threading

import pytest

from tests.loopback import cok_serve, model_server
from tests.scripted import DOCS, FACTS
from tests.slow import SlowModel


@pytest.fixture(scope="session")
def server():
    """`cok serve` on the sample, with a scripted model behind it."""
    slow = SlowModel()
    with model_server(slow) as model, cok_serve("--docs", DOCS, "--kb", FACTS, "--model", model.url) as server:
        server.model, server.slow = model, slow
        yield server


@pytest.fixture
def go_on(server):
    """Until this is set, the server's model stalls in its answer to `SLOW`."""
    server.slow.go_on = threading.Event()
    yield server.slow.go_on
    server.slow.go_on.set()
