"""A cache of a chat model's replies, so that an interrupted run never pays for a call twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from cok_agent.errors import InputError
from cok_agent.models.cache import cache_folder
from cok_agent.models.embedded import EmbeddedChatModel, prepare_chat_model
from cok_agent.models.failures import model_errors
from cok_agent.reasoning.endings import ENDING_KEYS, refusal_in

FORMAT = 1


class ReplyStore:
    """An SQLite file that threads and processes can share. Each reply is committed as it arrives."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or cache_folder() / "replies.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(0o600)  # Replies quote their sources.
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            if not tables:
                database.execute("CREATE TABLE replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
                database.execute(f"PRAGMA user_version = {FORMAT}")
            elif (version, tables) != (FORMAT, ["replies"]):
                raise InputError(f"{self.path} is not a reply cache of format {FORMAT}: name another file.")

    def get(self, key: str) -> AIMessage | None:
        with self._open() as database:
            row = database.execute("SELECT reply FROM replies WHERE key = ?", [key]).fetchone()
        return AIMessage(**json.loads(row[0])) if row else None

    def put(self, key: str, reply: AIMessage) -> None:
        ending = {name: value for name, value in reply.response_metadata.items() if name in ENDING_KEYS}
        kept = {"content": reply.text, "usage_metadata": reply.usage_metadata, "response_metadata": ending}
        if refusal := refusal_in(reply):
            kept["additional_kwargs"] = {"refusal": refusal}
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", [key, json.dumps(kept, default=str)])

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise InputError(f"Cannot use the reply cache {self.path} ({error}): free space or name another.") from None


class CachedModel(BaseChatModel):
    """Stands in for a chat model, and asks it only what the store lacks."""

    inner: BaseChatModel
    store: ReplyStore
    temperature: float | None = None
    replies: list[AIMessage] = Field(default_factory=list)
    """Every reply given, cached or not. Copies made to change the temperature share the list."""

    @classmethod
    def around(cls, model: BaseChatModel, store: ReplyStore) -> "CachedModel":
        return cls(inner=model, store=store, temperature=getattr(model, "temperature", None))

    @property
    def label(self) -> str:
        """The model's name, for people to read."""
        return str(getattr(self.inner, "model", None) or self._llm_type)

    @property
    def _llm_type(self) -> str:
        return self.inner._llm_type

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> ChatResult:
        model = self.inner
        if self.temperature != getattr(model, "temperature", None):
            model = model.model_copy(update={"temperature": self.temperature})
        # The chains of a vote have the same prompt, and must not share a reply.
        vote = run_manager.metadata.get("cok_vote", 0) if run_manager else 0
        call = [_identity(model), [(message.type, message.content) for message in messages], stop, options, vote]
        key = hashlib.sha256(json.dumps(call, sort_keys=True, default=str).encode()).hexdigest()
        if (reply := self.store.get(key)) is None:
            with model_errors():
                reply = model.invoke(messages, {"callbacks": []}, stop=stop, **options)
            self.store.put(key, reply)
        self.replies.append(reply)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _identity(model: BaseChatModel) -> list[Any]:
    """What tells one model from another: servers reuse names, and a folder's model may be trained again."""
    address = getattr(model, "openai_api_base", None) or getattr(model, "base_url", None)
    weights = prepare_chat_model(model.model).name if isinstance(model, EmbeddedChatModel) else None
    return [model._llm_type, dict(model._identifying_params), address, weights]
