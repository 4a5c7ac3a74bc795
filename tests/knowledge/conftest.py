import pytest

from cok_agent.knowledge import Knowledge, KnowledgeBase
from tests.knowledge.world import FACTS


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for stores and replies. The models stay where they are, so that they are converted only once."""
    for module in ("knowledge.copies", "knowledge.wikidata_api", "cli.conceptnet"):
        monkeypatch.setattr(f"cok_agent.{module}.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def build(tmp_path):
    """Make a store from a file's content."""

    def build(content, name="facts.csv", **options):
        file, store = tmp_path / name, tmp_path / f"{name}.db"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        added = KnowledgeBase.add(store, file, **options)
        return KnowledgeBase(store), added

    return build


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    (folder / "world.tsv").write_text(FACTS.replace(" | ", "\t"), encoding="utf-8")
    KnowledgeBase.add(folder / "world.db", folder / "world.tsv")
    return KnowledgeBase(folder / "world.db")


@pytest.fixture
def knowledge(world):
    return Knowledge([world])
