"""The messages that a client sends, as the graph's input: their texts, and their attachments as sources."""

import base64
import binascii
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from langchain_core.documents import Document

from cok_agent.citation.markdown import without_notes
from cok_agent.documents import chunk
from cok_agent.documents.loading import read_upload
from cok_agent.errors import InputError
from cok_agent.integrations.server.webui import take_attachments

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_ONLY_TEXT = "Only text and documents can be read, so an attachment was left out."


@dataclass
class Conversation:
    messages: list[tuple[str, str]] = field(default_factory=list)
    sources: list[Document] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_conversation(items: object, key: str = "messages") -> Conversation:
    """Tool results, which a client could make up, are not passed on.

    Only the last message can fail for what it has attached: clients send the earlier ones again with every turn.
    """
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise InputError(f'"{key}" must be a list such as [{{"role": "user", "content": "..."}}].')
    conversation = Conversation()
    for item in items:
        if not (role := _ROLES.get(str(item.get("role")))):
            continue
        text, files, faults = _read_content(item.get("content"))
        conversation.sources += files
        if role == "assistant":
            text = without_notes(text)
        else:
            text, passages = take_attachments(text)
            conversation.sources += passages
        if item is items[-1] and faults:
            if not text.strip():
                raise InputError(f"{faults[0]} Ask the question in words.")
            conversation.warnings = list(dict.fromkeys(faults))
        conversation.messages.append((role, text))
    return conversation


def _read_content(content: object) -> tuple[str, list[Document], list[str]]:
    """A message's text, the chunks of its files, and why anything was left out."""
    texts: list[str] = []
    chunks: list[Document] = []
    faults: list[str] = []
    for part in _parts(content):
        if isinstance(part.get("text"), str):
            texts.append(part["text"])
            continue
        try:
            chunks += _attached(part, faults.append)
        except InputError as error:
            faults.append(str(error))
    return "\n".join(texts), chunks, faults


def _parts(content: object) -> list[dict[str, Any]]:
    if content is None or isinstance(content, str):
        return [{"text": content or ""}]
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return content
    raise InputError("Send each message's content as a string or as a list of parts.")


def _attached(part: dict[str, Any], warn: Callable[[str], None]) -> list[Document]:
    match part.get("file", part):  # Chat completions nest what the Responses API doesn't.
        case {"filename": str(name), "file_data": str(data)}:
            try:
                return chunk(read_upload(name, base64.b64decode(data.rpartition(",")[2].encode()), warn))
            except binascii.Error as error:
                raise InputError(f"{name} is not in base64: encode it so.") from error
    raise InputError(_ONLY_TEXT)
