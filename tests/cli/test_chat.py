import io
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.scripted import DOCS


@pytest.fixture
def chat(cok, model, monkeypatch, tmp_path):
    monkeypatch.setenv("COK_THREADS", str(tmp_path / "threads.sqlite"))

    def run(lines, *options):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
        return cok("chat", "--docs", DOCS, "--model", model.url, *options)

    return run


def test_a_thread_is_resumed_with_its_history(chat):
    assert "1931 [1]" in chat(["Hello!", "", "When did the Orlen Bridge open?"], "--thread", "bridge").out
    assert "Mira Tovald [1]" in chat(["Who designed it?", "exit", "Never read."], "--resume").out
    chat(["Who founded Kestrel Robotics?"], "--thread", "other")
    assert chat([], "--list").out == "other\tWho founded Kestrel Robotics?\nbridge\tWho designed it?\n"
    assert "Kestrel" not in chat([], "--thread", "bridge").err
    assert chat([], "--delete", "bridge").status == 0 and "bridge" not in chat([], "--list").out


def test_a_failed_turn_does_not_end_the_chat(chat):
    result = chat(["Is the Key wrong?", "Who founded Kestrel Robotics?"])
    assert "refused the key" in result.err and "Liis Kask [1]" in result.out and result.status == 1


def test_threads_of_a_later_format_are_left_alone(chat, tmp_path):
    with closing(sqlite3.connect(tmp_path / "threads.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 2")
    result = chat(["Hello!"])
    assert result.status == 1 and "format 2" in result.err
