import pytest

from tests.loopback import cok_serve, model_server
from tests.scripted import DOCS, FACTS, sample_reply


@pytest.fixture(scope="session")
def server():
    """`cok serve` on the sample, with a scripted model behind it."""
    with model_server(sample_reply) as model, cok_serve("--docs", DOCS, "--kb", FACTS, "--model", model.url) as server:
        server.model = model
        yield server
