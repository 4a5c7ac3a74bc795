"""Converted models: their revisions, their repair, and the cores that they run on."""

import os
import shutil
import subprocess
import sys
from contextvars import copy_context

import pytest
from huggingface_hub import hf_hub_download

from cok_agent import models
from cok_agent.errors import ModelError
from cok_agent.models.cache import discard_damaged, prepared
from cok_agent.models.cancelling import Cancelled, cancellable
from cok_agent.models.embedded import CHAT_MODEL
from cok_agent.models.embedder import load_embedder
from cok_agent.models.encoder import Encoder, converted
from cok_agent.settings import Settings
from tests.loopback import serve


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """A function that prepares a model of one file, and counts the builds."""
    monkeypatch.setenv("COK_CACHE", str(tmp_path))

    def build(folder):
        prepare.builds += 1
        (folder / "weights").write_bytes(b"1234")

    def prepare():
        return prepared("org/model", "test", build) / "weights"

    prepare.builds = 0
    return prepare


def test_each_default_model_is_pinned():
    named = [value for value in vars(Settings()).values() if isinstance(value, str) and "/" in value]
    assert named and all(len(models.revision_of(name)) == 40 for name in [*named, CHAT_MODEL])


def test_a_model_is_built_again_for_another_revision(weights, monkeypatch):
    for revision in "aab":
        monkeypatch.setitem(models._REVISIONS, "org/model", revision)
        weights()
    assert weights.builds == 2


def test_a_file_that_is_cut_short_or_gone_is_built_again_on_use(weights):
    weights().write_bytes(b"12")
    weights().unlink()
    assert (weights().read_bytes(), weights.builds) == (b"1234", 3)


def test_changed_bytes_are_found_by_a_thorough_look(weights):
    weights()
    discard_damaged()
    weights().write_bytes(b"0000")
    discard_damaged()
    assert (weights().read_bytes(), weights.builds) == (b"1234", 2)


def test_a_model_that_cannot_be_opened_names_the_remedy(tmp_path):
    folder = shutil.copytree(converted(models.EMBEDDER, "embedder"), tmp_path / "copy")
    (folder / "model.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match="run cok download"):
        Encoder(folder)


def test_a_gated_model_asks_for_a_token(tmp_path, monkeypatch):
    monkeypatch.setenv("COK_CACHE", str(tmp_path))
    with (
        serve(lambda request: request.reply(b"", 401, X_Error_Code="GatedRepo"), "") as hub,
        pytest.raises(ModelError, match="HF_TOKEN"),
    ):
        prepared("org/gated", "test", lambda folder: hf_hub_download("org/gated", "x", endpoint=hub.url, token=False))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="There is no CPU affinity here")
def test_a_session_keeps_to_the_cores_that_the_process_may_use():
    program = (
        "import os, sys; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
        "from cok_agent.models.runtime import open_session\n"
        "print(open_session(sys.argv[1]).get_session_options().intra_op_num_threads)"
    )
    model = converted(models.EMBEDDER, "embedder") / "model.onnx"
    assert subprocess.check_output([sys.executable, "-c", program, model], text=True) == "1\n"


def test_work_stops_once_its_caller_has_left():
    embed = load_embedder(models.EMBEDDER).embed
    with cancellable():
        worker = copy_context()
        assert len(worker.run(embed, ["Text."])) == 1
    with pytest.raises(Cancelled):
        worker.run(embed, ["Text."])
