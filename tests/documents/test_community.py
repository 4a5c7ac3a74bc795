"""The `community` extra: its loaders, vector stores and retrievers plug in, and the core never imports it."""

import pytest
from langchain_core.embeddings import Embeddings

from cok_agent import DocumentIndex, Settings, check, create_cok_graph
from cok_agent.documents import chunk
from cok_agent.models.embedder import load_embedder
from tests.scripted import DOCS, ROOT, scripted

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


class LocalEmbeddings(Embeddings):
    def embed_documents(self, texts):
        return load_embedder(Settings.embedder).embed(texts).tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


@pytest.fixture
def loaded():
    from langchain_community.document_loaders import DirectoryLoader, TextLoader

    return DirectoryLoader(str(DOCS), loader_cls=TextLoader).load()


def test_a_loaders_documents_are_sources(loaded):
    report = check("The Orlen Bridge opened in 1931.", loaded)
    assert report["status"] == "verified"
    assert report["references"][0]["metadata"]["source"].endswith("orlen-bridge.txt")
    assert "Liis Kask" in DocumentIndex.from_documents(loaded).invoke("Who founded the company?")[0].page_content


def test_a_vector_store_and_a_retriever_feed_the_graph(loaded):
    from langchain_community.retrievers import KNNRetriever
    from langchain_community.vectorstores import FAISS

    chunks, embeddings = chunk(loaded), LocalEmbeddings()
    for retriever in (
        FAISS.from_documents(chunks, embeddings).as_retriever(),
        KNNRetriever.from_documents(chunks, embeddings),
    ):
        graph = create_cok_graph(scripted(), retriever=retriever)
        report = graph.invoke({"messages": [("user", "Who founded Kestrel Robotics?")]})["report"]
        assert report["status"] == "verified" and report["references"][0]["metadata"]["source"].endswith("company.md")


def test_the_core_never_imports_it():
    assert not [file for file in (ROOT / "cok_agent").rglob("*.py") if "langchain_community" in file.read_text()]
