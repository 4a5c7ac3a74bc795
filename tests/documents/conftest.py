import pytest

from cok_agent.documents import cache


@pytest.fixture(autouse=True)
def private_indexes(monkeypatch, tmp_path_factory):
    """Indexes go to a fresh folder, while the models stay in the real cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(cache, "cache_folder", lambda: folder)
    return folder
