import asyncio
import os
import shutil
import sqlite3
import uuid
from contextlib import closing

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda

from cok_agent import DocumentIndex
from cok_agent.cli import main
from cok_agent.documents import cache, indexing
from cok_agent.documents.store import IndexStore
from cok_agent.errors import InputError
from tests.documents.files import write_folder, write_pdf

TEXTS = {
    "pets": "# Pets\n\nA puppy needs a walk every morning.",
    "parts": "# Parts\n\n## Valves\n\nReplace seal QX417 yearly.\n\n## Pumps\n\nReplace seal QX418 monthly.",
    "money": "# Money\n\nInvoices fall due after thirty days.",
}


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "docs", **TEXTS)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that indexing gives to the real embedder."""
    texts, condense = [], indexing._condensed
    monkeypatch.setattr(indexing, "_condensed", lambda text: texts.append(text) or condense(text))
    return texts


def everything(index):
    return sorted(one.page_content for one in index.invoke("anything", k=100))


def test_search_finds_by_meaning_and_by_exact_word(folder):
    write_pdf(folder / "report.pdf", "Preface.", "The tunnel is 4 km long.")
    index = DocumentIndex(folder, k=1)
    assert "puppy" in index.invoke("exercising dogs")[0].page_content
    assert index.invoke("QX418")[0].metadata["headings"] == ["Parts", "Pumps"]
    [page] = asyncio.run(index.ainvoke("How long is the tunnel?"))
    assert (page.metadata["source"], page.metadata["page"]) == (str(folder / "report.pdf"), 2)


def test_only_changed_text_is_embedded_again(folder, embedded):
    DocumentIndex(folder)
    assert len(embedded) == 4
    embedded.clear()
    before = (folder / "parts.md").stat()
    (folder / "parts.md").write_text(TEXTS["parts"].replace("QX418", "QX999"))
    os.utime(folder / "parts.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder / "pets.md").rename(folder / "dogs.md")
    (folder / "money.md").unlink()
    index = DocumentIndex(folder)
    assert len(embedded) == 1 and "QX999" in embedded[0]
    assert len(everything(index)) == 3 and "Invoices" not in str(everything(index))
    assert index.invoke("puppy")[0].metadata["source"].endswith("dogs.md")


def test_a_file_that_breaks_stops_being_evidence_and_is_named_on_every_run(folder, caplog):
    write_pdf(folder / "report.pdf", "The tunnel is 4 km long.")
    DocumentIndex(folder)
    (folder / "report.pdf").write_bytes(b"cut")
    for _ in range(2):
        assert "tunnel" not in str(everything(DocumentIndex(folder)))
    assert len(caplog.messages) == 2 and "report.pdf is damaged" in caplog.messages[1]


def test_references_name_a_file_as_the_user_did(folder, monkeypatch, embedded):
    DocumentIndex(folder)
    monkeypatch.chdir(folder.parent)
    assert DocumentIndex("docs").invoke("puppy")[0].metadata["source"] == "docs/pets.md"
    assert len(embedded) == 4


def test_a_saved_index_opens_without_its_files_and_joins_others(folder, tmp_path):
    notes = [Document("The code is 7311.", id="n", metadata={"weight": np.float32(0.5)})]
    DocumentIndex.from_documents(notes).save(tmp_path / "notes.index")
    index = DocumentIndex(tmp_path / "notes.index", folder, folder / "pets.md")
    assert len(everything(index)) == 5
    found = index.invoke("the code")[0]
    assert (found.id, found.metadata["weight"]) == ("n:0", 0.5)


def test_a_filter_in_the_config_holds_through_a_chain_and_cannot_be_widened():
    ann = uuid.uuid4()
    documents = [Document(f"Bob's salary is {n}.", metadata={"user": "bob"}) for n in range(80)]
    index = DocumentIndex.from_documents([*documents, Document("Ann likes tea.", metadata={"user": ann}), "No owner."])
    config = {"configurable": {"filter": {"user": ann}}}
    chain = RunnableLambda(lambda query: index.invoke(query))
    assert [one.page_content for one in chain.invoke("salary", config)] == ["Ann likes tea."]
    assert [one.page_content for one in asyncio.run(index.ainvoke("salary", config))] == ["Ann likes tea."]
    assert index.invoke("salary", config, filter={"user": "bob"}) == []
    assert len(index.invoke("salary", filter={"user": [ann, "bob"]}, k=200)) == 81
    with pytest.raises(InputError, match="A filter maps"):
        index.invoke("salary", filter={"user": {"$ne": "bob"}})


def test_checking_a_large_corpus_gets_the_chunks_for_each_sentence():
    filler = [f"Locker {n} is on floor {n % 7}." for n in range(60)]
    corpus = DocumentIndex.from_documents([*filler, "Tartu has a university.", "Herons eat fish."]).corpus
    found = [one.page_content for one in corpus.sources_for(["Herons eat fish. There is a university in Tartu."])]
    assert {"Tartu has a university.", "Herons eat fish."} <= set(found) and len(found) < 10


def test_cok_index_follows_its_paths(folder, tmp_path, capsys):
    out, more = tmp_path / "all.index", write_folder(tmp_path / "more", extra="Extra text.")
    assert main(["index", str(folder), "--out", str(out)]) == 0
    assert main(["index", str(more), "--out", str(out)]) == 0
    (folder / "money.md").unlink()
    assert main(["index", str(out)]) == 0
    assert [line.partition(": ")[2] for line in capsys.readouterr().out.splitlines()] == [
        "files 3 (read 3, forgotten 0), chunks 4 (embedded 4)",
        "files 4 (read 1, forgotten 0), chunks 5 (embedded 1)",
        "files 3 (read 0, forgotten 1), chunks 4 (embedded 0)",
    ]
    assert b"Invoices" not in out.read_bytes()


def test_cok_index_without_out_prepares_the_cache_for_docs(folder, embedded):
    assert main(["index", str(folder)]) == 0
    DocumentIndex(folder)
    assert len(embedded) == 4


def test_an_index_whose_folder_is_missing_is_not_emptied(folder, tmp_path, capsys):
    out = tmp_path / "all.index"
    main(["index", str(folder), "--out", str(out)])
    folder.rename(tmp_path / "elsewhere")
    assert main(["index", str(out)]) == 1
    assert "left as it is" in capsys.readouterr().err
    assert len(everything(DocumentIndex(out))) == 4


def test_another_file_is_never_overwritten(folder):
    assert main(["index", str(folder), "--out", str(folder / "pets.md")]) == 1
    with pytest.raises(InputError, match="not an index"):
        DocumentIndex(folder).save(folder / "pets.md")
    assert (folder / "pets.md").read_text() == TEXTS["pets"]


def test_an_index_that_cannot_be_used_says_why(folder, tmp_path):
    out = tmp_path / "all.index"
    DocumentIndex(folder).save(out)
    whole = out.read_bytes()
    with pytest.raises(InputError, match=r"built with .* not other/model"):
        DocumentIndex(out, embedder="other/model")
    with closing(sqlite3.connect(out)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format 99"):
        DocumentIndex(out)
    out.write_bytes(whole[:5000])
    with pytest.raises(InputError, match="damaged"):
        DocumentIndex(out)


NOTES = [
    Document("The door code is 7311.", id="a", metadata={"users": ["ann", "cy"], "source": "notes/door one.md"}),
    Document("The door code is 4020.", id="b", metadata={"users": ["bob"], "source": "other/door.md"}),
]


@pytest.mark.parametrize("options", [{"filter": {"users": "ann"}}, {"search_kwargs": {"filter": {"users": "cy"}}}])
def test_an_indexs_own_filter_holds_for_every_search_and_for_its_snapshot(options, tmp_path):
    index = DocumentIndex.from_documents(NOTES, **options)
    assert everything(index) == ["The door code is 7311."]
    assert index.invoke("code", filter={"users": "bob"}) == []
    index.save(tmp_path / "ann.index")
    assert b"4020" not in (tmp_path / "ann.index").read_bytes()


@pytest.mark.parametrize("options", [{"filters": {}}, {"search_kwargs": {"fetch_k": 3}}, {"filter": {"$or": []}}])
def test_an_option_that_would_do_nothing_is_refused(options):
    with pytest.raises(InputError):
        DocumentIndex.from_documents(NOTES, **options)


def test_documents_are_added_replaced_and_deleted():
    index = DocumentIndex.from_documents(NOTES)
    index.add_documents([Document("The door code is 9999.", id="a"), "Tea is at four."])
    assert everything(index) == ["Tea is at four.", "The door code is 4020.", "The door code is 9999."]
    assert (index.delete(["a"]), index.delete(filter={"users": "bob"}), index.delete([])) == (1, 1, 0)
    assert everything(index) == ["Tea is at four."]
    with pytest.raises(InputError, match="what to delete"):
        index.delete()


def test_added_documents_are_deleted_by_the_ids_that_come_back():
    index = DocumentIndex.from_documents([])
    ids = index.add_documents(["Tea is at four.", Document("Lunch is at one.", id="lunch")])
    assert index.add_documents(["Supper is at six."], ids=["supper"]) == ["supper"] and ids[1] == "lunch"
    assert index.delete(ids) == 2 and everything(index) == ["Supper is at six."]
    with pytest.raises(InputError, match="one id for each"):
        index.add_documents(["Tea is at four."], ids=[])


def test_files_are_mapped_to_addresses():
    index = DocumentIndex.from_documents(NOTES, urls={"notes": "https://example.org/wiki/"})
    assert {one.metadata.get("url") for one in index.invoke("door")} == {"https://example.org/wiki/door%20one.md", None}


def test_search_survives_a_typo():
    texts = ["Vacation is twenty days.", "Vacant rooms are on floor two.", "A baton is passed.", "Pay is monthly."]
    assert DocumentIndex.from_documents(texts).invoke("vacaton")[0].page_content == texts[0]


def test_a_corpus_knows_its_sources_and_when_they_change(folder):
    corpus = DocumentIndex(folder).corpus
    assert corpus.titles()[str(folder / "pets.md")] == "Pets"
    assert [one.metadata["headings"][-1] for one in corpus.whole(str(folder / "parts.md"))] == ["Valves", "Pumps"]
    assert not corpus.is_stale()
    write_folder(folder, new="New text.")
    assert corpus.is_stale()


def test_an_index_of_an_earlier_release_reads_its_files_again_once(folder, tmp_path, monkeypatch):
    out = tmp_path / "all.index"
    main(["index", str(folder), "--out", str(out)])
    with closing(sqlite3.connect(out)) as connection, connection:
        connection.execute("UPDATE files SET stamp = substr(stamp, 1, instr(stamp, ' v') - 1)")
        connection.execute("UPDATE chunks SET document = replace(document, 'puppy', 'garbled')")
    (folder / "money.md").unlink()
    texts = str(everything(DocumentIndex(out)))
    assert "puppy" in texts and "Invoices" in texts
    monkeypatch.setattr(indexing, "read_file", None)
    assert str(everything(DocumentIndex(out))) == texts


def test_an_index_is_no_more_readable_than_its_sources(folder, tmp_path, private_indexes):
    (folder / "money.md").chmod(0o600)
    main(["index", str(folder), "--out", str(tmp_path / "a.index")])
    DocumentIndex(folder).save(tmp_path / "b.index")
    DocumentIndex(tmp_path / "a.index").save(tmp_path / "c.index")
    indexes = [*tmp_path.glob("*.index"), *private_indexes.glob("indexes/*")]
    assert [path.stat().st_mode & 0o077 for path in indexes] == [0] * 4


def test_the_cache_forgets_deleted_files_and_folders_on_any_later_run(folder, tmp_path, private_indexes):
    gone, other = write_folder(tmp_path / "gone", a="Zanzibar."), write_folder(tmp_path / "other", a="Other.")
    DocumentIndex(folder, gone)
    shutil.rmtree(gone)
    (folder / "money.md").unlink()
    DocumentIndex(other)
    cached = b"".join(path.read_bytes() for path in private_indexes.glob("indexes/*"))
    assert b"puppy" in cached and b"Zanzibar" not in cached and b"Invoices" not in cached


def test_a_read_only_cache_is_used_and_left_as_it_is(folder, private_indexes, monkeypatch, embedded):
    DocumentIndex(folder)
    [path] = private_indexes.glob("indexes/*")
    before = path.read_bytes()
    monkeypatch.setattr(cache, "is_writable", lambda path: False)  # File modes don't bind root.
    monkeypatch.chdir(write_folder(folder, new="New text.").parent)
    assert DocumentIndex("docs").invoke("puppy")[0].metadata["source"] == "docs/pets.md"
    assert len(embedded) == 5 and path.read_bytes() == before


def test_another_spelling_of_a_folder_costs_one_write(folder, monkeypatch):
    DocumentIndex(folder)
    writes, put = [], IndexStore.put
    monkeypatch.setattr(IndexStore, "put", lambda store, files: writes.append(put(store, files)))
    monkeypatch.chdir(folder)
    assert len(everything(DocumentIndex("."))) == 4 and len(writes) == 1


def test_one_shared_word_does_not_outweigh_a_questions_meaning():
    pages = ["Pet insurance is discounted for staff.", "Electricity bills for the office go to Accounts.", "Park at B."]
    index = DocumentIndex.from_documents(pages, reranker=None)
    assert index.invoke("Is there any deal to help with vet bills for my dog?")[0].page_content == pages[0]
