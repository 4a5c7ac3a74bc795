import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from cok_agent.models.cache import cache_folder
from tests.remembering import remember_verdicts

os.environ["LANGSMITH_TRACING"] = "false"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# A suite that starts in the background ignores Ctrl-C, and so would the commands that it tests for that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")

remember_verdicts()


@pytest.fixture(autouse=True, scope="session")
def own_cache_folder(tmp_path_factory):
    """Each worker has its own indexes and replies. The converted models are the user's, and are shared."""
    models, folder = cache_folder() / "models", tmp_path_factory.mktemp("cache")
    models.mkdir(parents=True, exist_ok=True)
    (folder / "models").symlink_to(models.resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COK_CACHE", str(folder))
        yield
