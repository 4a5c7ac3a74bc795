"""`cok index` as a real process that is killed, runs out of room, or meets another."""

import resource
import subprocess
import time

import pytest

from cok_agent import DocumentIndex
from cok_agent.cli import main
from tests.documents.files import write_folder
from tests.loopback import COK

FILES, SECTIONS = 10, 30  # More than one commit's worth.


@pytest.fixture
def index(tmp_path):
    path = tmp_path / "all.index"
    assert main(["index", str(write_folder(tmp_path / "old", old="The code is 7311.")), "--out", str(path)]) == 0
    return path


def many(folder):
    texts = {f"f{n}": "".join(f"# {folder.name} {n} {m}\n" for m in range(SECTIONS)) for n in range(FILES)}
    return write_folder(folder, **texts)


def start(folder, index, **options):
    command = [*COK, "index", folder, "--out", index]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def assert_recovers(index):
    survivor = DocumentIndex(index)
    assert survivor.invoke("the code 7311")[0].page_content == "The code is 7311."
    assert (len(survivor.corpus) - 1) % SECTIONS == 0  # Each file is there whole or not at all.
    assert main(["index", str(index)]) == 0
    assert len(DocumentIndex(index).corpus) == 1 + FILES * SECTIONS


def test_a_kill_while_writing_loses_nothing(index, tmp_path):
    size = index.stat().st_size
    with start(many(tmp_path / "new"), index) as process:
        while process.poll() is None and index.stat().st_size == size:
            time.sleep(0.001)
        process.kill()
    assert_recovers(index)


def test_no_room_gives_one_line_and_loses_nothing(index, tmp_path):
    room = index.stat().st_size + 100_000
    process = start(
        many(tmp_path / "new"), index, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    [line] = process.communicate()[1].splitlines()
    assert process.returncode == 1 and "free space" in line
    assert_recovers(index)


def test_two_writers_both_land(index, tmp_path):
    processes = [start(many(tmp_path / name), index) for name in ("left", "right")]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 2
    assert len(DocumentIndex(index).corpus) == 1 + 2 * FILES * SECTIONS
