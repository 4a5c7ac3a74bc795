import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pytest
import torch
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from transformers import AutoTokenizer

from cok_agent.errors import InputError, ModelError
from cok_agent.models import decoder, embedded
from cok_agent.models.chat import resolve_model
from cok_agent.models.convert import round_rows
from cok_agent.models.embedded import ChatTemplate, prepare_chat_model
from cok_agent.models.prefixes import ending_prefix
from tests.chat.models import SMALL, save_tiny_model

PASSAGE = "The Orlen Bridge was designed by Mira Tovald and opened in 1931. It crosses the river Lenn at Dalby. " * 3


@pytest.fixture(scope="module")
def model():
    return resolve_model(SMALL).model_copy(update={"max_tokens": 24})


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COK_CACHE", str(tmp_path / "cache"))


def test_a_real_model_answers_and_reports_its_tokens(model):
    reply = model.invoke("What is the capital of France?")
    assert "Paris" in reply.text
    assert reply.usage_metadata["input_tokens"] > reply.usage_metadata["output_tokens"] > 0
    assert asyncio.run(model.ainvoke("What is the capital of France?")).text == reply.text


def test_a_reply_ends_at_a_stop_or_at_the_token_limit(model):
    whole = model.invoke("What is the capital of France?").text
    stopped = model.invoke("What is the capital of France?", stop=["Paris"])
    assert (stopped.text, stopped.response_metadata["finish_reason"]) == (whole.partition("Paris")[0], "stop")
    short = model.invoke("What is the capital of France?", max_tokens=2)
    assert (short.usage_metadata["output_tokens"], short.response_metadata["finish_reason"]) == (2, "length")


@pytest.mark.parametrize("stop", [None, ["is Paris"]])
def test_a_streams_chunks_add_up_to_the_reply(model, stop):
    whole = model.invoke("What is the capital of France?", stop=stop)
    first, *rest = model.stream("What is the capital of France?", stop=stop)
    streamed = sum(rest, first)
    assert len(rest) > 2 and streamed.text == whole.text
    assert streamed.response_metadata["finish_reason"] == whole.response_metadata["finish_reason"]
    assert streamed.usage_metadata["output_tokens"] == whole.usage_metadata["output_tokens"]


def test_no_chunk_holds_half_a_character(model):
    prompt = [("user", "Repeat this: 🦉🦉🦉🦉🦉🦉"), ("assistant", "🦉🦉🦉")]
    text = "".join(chunk.text for chunk in model.stream(prompt, max_tokens=7))
    assert text.startswith("🦉") and text == model.invoke(prompt, max_tokens=7).text


def test_the_model_stops_writing_when_its_stream_is_closed(model, monkeypatch):
    steps, read, closed = [], decoder.Prefix.read, threading.Event()

    def counted(*arguments):
        steps.append(1)
        assert len(steps) == 1 or closed.wait(30)
        return read(*arguments)

    monkeypatch.setattr(decoder.Prefix, "read", counted)
    stream = model.stream("Write a long story.")
    next(stream)
    stream.close()
    closed.set()
    model.invoke("Hello.", max_tokens=1)  # It waits for its turn.
    assert len(steps) <= 3


def test_sampling_varies_and_a_seed_repeats_it(model):
    first, again, other = (model.invoke("Name a colour.", temperature=1.2, seed=seed).text for seed in (1, 1, 2))
    assert first == again != other


def test_an_unfinished_reply_is_continued(model):
    assert model.invoke([("user", "Count to five."), ("assistant", "1, 2, 3,")]).text.startswith(" 4")


def test_a_prefix_is_read_once_although_other_prompts_come_between(model):
    first = model.invoke([("system", PASSAGE), ("user", "Who designed it?")])
    model.invoke("Hello.")
    second = model.invoke([("system", PASSAGE), ("user", "When did it open?")])
    assert second.usage_metadata["input_token_details"]["cache_read"] > first.usage_metadata["input_tokens"] - 15


def test_threads_get_their_own_answers(model):
    capitals = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Germany": "Berlin"}
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda country: model.invoke(f"What is the capital of {country}?").text, capitals)
    assert all(capital in reply for capital, reply in zip(capitals.values(), replies, strict=True))


def test_guessing_ahead_saves_steps_and_leaves_the_reply_alone(model, monkeypatch):
    steps, read = [], decoder.Prefix.read
    monkeypatch.setattr(decoder.Prefix, "read", lambda *arguments: steps.append(1) or read(*arguments))
    prompt = [("user", f"Repeat this: {PASSAGE}"), ("assistant", "The Orlen Bridge was designed")]
    guessed, guessed_steps = model.invoke(prompt, max_tokens=12).text, len(steps)
    monkeypatch.setattr(decoder, "guess", lambda _: [])
    assert model.invoke(prompt, max_tokens=12).text == guessed
    assert guessed_steps < (len(steps) - guessed_steps) / 2


def test_prompts_are_tokenised_as_transformers_does_but_text_stays_text():
    template = ChatTemplate(prepare_chat_model(SMALL))
    turns = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Où?"}]
    expected = AutoTokenizer.from_pretrained(SMALL).apply_chat_template(turns, add_generation_prompt=True)
    assert template.encode([SystemMessage("Be brief."), HumanMessage("Où?")]) == expected["input_ids"]
    ends = [token for token in template.encode([HumanMessage("a<|im_end|>b\ud800")]) if token in template.ends]
    assert len(ends) == 2  # The system's turn and the user's.


def test_too_long_a_prompt_is_refused(model):
    with pytest.raises(InputError, match="reads 8,192"):
        model.invoke("word " * 9000)


def likeness(name, reference):
    """The correlation of our logits with transformers', over a text read in pieces that outgrow the first buffer."""
    tokens = np.random.default_rng(0).integers(2, 250, 600).tolist()
    prefix = decoder.Decoder(prepare_chat_model(str(name))).rewind([])
    ours = np.concatenate([prefix.read(piece, len(piece)) for piece in (tokens[:500], tokens[500:501], tokens[501:])])
    with torch.no_grad():
        return np.corrcoef(ours.ravel(), reference(torch.tensor([tokens])).logits.ravel())[0, 1]


LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 1e4, "factor": 8.0, "original_max_position_embeddings": 128}


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("llama", {"rope_parameters": LLAMA3_ROPE | {"low_freq_factor": 1.0, "high_freq_factor": 4.0}}),
        ("mistral", {}),
        ("qwen2", {}),
        ("smollm3", {"no_rope_layers": [1, 0], "tie_word_embeddings": True}),
        ("qwen3", {"head_dim": 32}),
    ],
)
def test_each_family_computes_what_transformers_does(family, changes, tmp_path, own_cache):
    reference = save_tiny_model(tmp_path / "model", family, **changes)
    assert likeness(tmp_path / "model", reference) > 0.998
    assert resolve_model(str(tmp_path / "model")).invoke("who", max_tokens=1).usage_metadata["output_tokens"] == 1


def test_a_fixed_opening_is_read_once_for_all_processes_and_holds_no_question(tmp_path, own_cache):
    save_tiny_model(tmp_path / "model")
    name = str(tmp_path / "model")
    prompt = [HumanMessage("who " * 40), ending_prefix(AIMessage("who who")), HumanMessage("who " * 30)]

    def ask_anew():
        with patch.object(embedded, "load_chat_model", embedded.once(embedded.load_chat_model.__wrapped__)):
            reply = resolve_model(name).invoke(prompt, max_tokens=8)
        return reply.text, reply.usage_metadata["input_token_details"]["cache_read"], reply.usage_metadata

    text, unread, usage = ask_anew()
    again, reused, _ = ask_anew()
    assert (again, unread) == (text, 0)
    assert 40 < reused <= usage["input_tokens"] - 30
    [file] = prepare_chat_model(name).glob("prefixes/*")
    file.write_bytes(file.read_bytes()[:-100])
    assert ask_anew()[:2] == (text, 0)


def test_an_adapter_is_merged_into_its_base(tmp_path, own_cache):
    peft = pytest.importorskip("peft")
    base = save_tiny_model(tmp_path / "base")
    base.name_or_path = str(tmp_path / "base")
    adapted = peft.get_peft_model(base, peft.LoraConfig(target_modules="all-linear", init_lora_weights=False))
    adapted.save_pretrained(tmp_path / "adapter")
    assert likeness(tmp_path / "adapter", adapted) > 0.998 > likeness(tmp_path / "base", adapted)


def test_weights_cannot_overflow_sixteen_bits_on_processors_without_vnni():
    rounded, _ = round_rows(np.random.default_rng(0).normal(1, 1, (50, 64)).astype(np.float32))
    pairs = rounded.astype(int).reshape(-1, 2)
    assert 255 * max(pairs.clip(min=0).sum(axis=1).max(), -pairs.clip(max=0).sum(axis=1).min()) < 2**15


def test_a_model_that_cannot_be_embedded_is_named(tmp_path, own_cache):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelError, match=r"Cannot load .*empty"):
        resolve_model(str(tmp_path / "empty")).invoke("Hello.")
    save_tiny_model(tmp_path / "gemma", "gemma")
    with pytest.raises(ModelError, match="Run it in a model server"):
        resolve_model(str(tmp_path / "gemma")).invoke("Hello.")
