from types import SimpleNamespace

import pytest

from cok_agent.cli import main
from tests.loopback import model_server
from tests.slow import SlowModel


@pytest.fixture
def cok(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def model():
    with model_server(SlowModel()) as server:
        yield server
