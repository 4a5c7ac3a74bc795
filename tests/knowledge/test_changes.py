"""Files that are private, corrected or deleted, and stores of the first format."""

import gzip
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeBase

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def write(tmp_path):
    def write(name, text, mode=0o644):
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        file.write_text(text)
        file.chmod(mode)
        return file

    usual = os.umask(0o022)
    yield write
    os.umask(usual)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def told(store, name="Tarn"):
    return sorted(fact.object for fact in Knowledge([store]).facts_about(name, 9))


def test_a_cached_copy_is_the_users_alone(write):
    store = KnowledgeBase(write("facts.csv", "Tarn,based in,Orlen\n"))
    assert (mode(store.path), mode(store.path.parent)) == (0o600, 0o700)


def test_a_store_is_no_more_readable_than_any_of_its_files(write, tmp_path):
    for allowed in (0o644, 0o640, 0o600):
        file = write(f"{allowed}.csv", "Tarn,based in,Orlen\n", allowed)
        for store in (tmp_path / "growing", tmp_path / f"{allowed}.db"):
            KnowledgeBase.add(store, file)
            assert mode(store) == allowed
    hidden = write("private/facts.csv", "Tarn,based in,Orlen\n")
    hidden.parent.chmod(0o700)
    KnowledgeBase.add(tmp_path / "outside", hidden)
    assert mode(tmp_path / "outside") == 0o600


def test_a_copy_is_forgotten_with_its_file(write, cache):
    KnowledgeBase(file := write("secret.csv", "Tarn,based in,Zanzibar\n"))
    file.unlink()
    KnowledgeBase(write("other.csv", "Tarn,based in,Orlen\n"))
    assert not any(b"Zanzibar" in path.read_bytes() for path in cache.rglob("*") if path.is_file())


@pytest.mark.parametrize("how", ["source file", "added again", "built again"])
def test_every_thread_changes_over_at_once(write, tmp_path, how):
    def save(town):
        file = write("facts.csv", f"Tarn,based in,{town}\n")
        if how == "built again":
            (tmp_path / "kb").unlink(missing_ok=True)
        if how != "source file":
            KnowledgeBase.add(tmp_path / "kb", file)
        return file if how == "source file" else tmp_path / "kb"

    store = KnowledgeBase(save("Orlen"))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(told, [store] * 20)) == [["Orlen"]] * 20
        save("Varde")
        assert list(pool.map(told, [store] * 20)) == [["Varde"]] * 20


def test_a_file_that_breaks_or_goes_gives_a_warning_and_none_of_its_old_facts(write):
    store = KnowledgeBase(file := write("facts.ttl", "<x:Tarn> <x:site> <x:Orlen> ."))
    for spoil, cause in ((lambda: file.write_text("<x:Tarn> <x:si"), "not valid RDF"), (file.unlink, "cannot be read")):
        spoil()
        knowledge = Knowledge([store])
        assert knowledge.facts_about("Tarn", 3) == []
        assert cause in knowledge.warnings[0]
        assert str(file.parent) not in knowledge.warnings[0]
    file.write_text("<x:Tarn> <x:site> <x:Varde> .")
    assert told(store) == ["Varde"]


def test_a_changed_file_replaces_only_its_own_facts(write, tmp_path):
    path = tmp_path / "kb"
    KnowledgeBase.add(path, write("a/facts.csv", "Tarn,based in,Zanzibar\nTarn,owned by,Voss\n"))
    assert KnowledgeBase.add(path, write("b/facts.csv", "Tarn,owned by,Voss\nTarn,led by,Seco\n")).facts == 1
    added = KnowledgeBase.add(path, write("a/facts.csv", "Tarn,based in,Varde\n"))
    assert (added.facts, added.removed, told(KnowledgeBase(path))) == (1, 1, ["Seco", "Varde", "Voss"])
    assert b"anzibar" not in path.read_bytes()
    with pytest.raises(InputError, match="several files"):
        KnowledgeBase.remove(path, "facts.csv")
    with pytest.raises(InputError, match=r"Its files are: facts\.csv"):
        KnowledgeBase.remove(path, "other.csv")
    assert KnowledgeBase.remove(path, tmp_path / "b/facts.csv") == 2
    assert (told(store := KnowledgeBase(path)), len(store), store.search("voss", 1)) == (["Varde"], 1, [])


LABELLED = '<x:t> <x:site> <x:{}> ; <http://www.w3.org/2000/01/rdf-schema#label> "{}" .'


def test_a_corrected_label_replaces_the_old_one(write, tmp_path):
    for label in ("Tran", "Tarn"):
        KnowledgeBase.add(tmp_path / "kb", write("facts.ttl", LABELLED.format("Orlen", label)))
    assert list(KnowledgeBase(tmp_path / "kb").entities(["Tran", "Tarn"])) == ["tarn"]


def test_a_store_of_the_first_format_opens_and_takes_corrections(write, tmp_path):
    """It holds facts.ttl, as LABELLED with Orlen and Tarn, and staff.csv."""
    path = tmp_path / "kb"
    path.write_bytes(gzip.decompress(Path(__file__).with_name("format-1.db.gz").read_bytes()))
    store = KnowledgeBase(path)
    assert (told(store), told(store, "Ada Voss"), len(store)) == (["Orlen"], ["Optics"], 2)
    KnowledgeBase.add(path, write("facts.ttl", LABELLED.format("Varde", "Tarn")))
    assert (told(store), told(store, "Ada Voss"), len(store)) == (["Varde"], ["Optics"], 2)
    assert KnowledgeBase.remove(path, "staff.csv") == 1
    assert told(store) == ["Varde"]
