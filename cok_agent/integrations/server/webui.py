"""What Open WebUI writes into its requests: attached files, and chores that are no questions."""

import json
import re
from collections.abc import Sequence
from textwrap import shorten

from langchain_core.documents import Document

from cok_agent.citation.markdown import Numbering
from cok_agent.report import Reference

_TEMPLATE = "### Task:"  # Each of its prompts opens so.
_SOURCE = re.compile(r"\s*<source\b([^>]{0,2000})>(.*)", re.DOTALL)
_NUMBER = "attachment"  # In a source's metadata.
_LONGEST_TITLE = 60


def take_attachments(message: str) -> tuple[str, list[Document]]:
    """The user's own words, and the passages of files that came wrapped around them with instructions."""
    before, _, rest = message.partition("<context>")
    context, _, after = rest.rpartition("</context>")
    sources = [found for passage in context.split("</source>") if (found := _SOURCE.match(passage))]
    if not sources:
        return message, []
    if "<user_query>" in after:  # Older versions repeat the question inside the template.
        after = after.partition("<user_query>")[2].partition("</user_query>")[0]
    documents = [_document(*source.groups()) for source in sources if source[2].strip()]
    return after.strip() or before.partition(_TEMPLATE)[0].strip(), documents


def numbering(sources: Sequence[Document]) -> Numbering:
    """Open WebUI makes `[2]` a link to its second file, so the files keep its numbers and other sources follow them."""
    taken = max((source.metadata.get(_NUMBER, 0) for source in sources), default=0)

    def number(reference: Reference) -> int:
        if taken and (given := reference["metadata"].get(_NUMBER)):
            return int(given)
        return int(taken + reference["number"])

    return number


def do_chore(prompt: str) -> str | None:
    """The reply if this asks for a chat's title, tags or the like. No model is called, and so nothing is claimed."""
    instructions, found, history = prompt.partition("<chat_history>")
    if not (found and instructions.startswith(_TEMPLATE)):
        return None
    questions = re.findall(r"^USER: (.*)", history, re.MULTILINE) or [""]
    replies = {
        "title": shorten(questions[0], _LONGEST_TITLE, placeholder="…"),
        "tags": [],
        "follow_ups": [],
        "queries": [],  # It then searches its files for the question itself.
        "prompt": questions[-1],
        "text": "",
    }
    key = next((key for key in replies if f'"{key}":' in instructions), None)
    return json.dumps({key: replies[key]}) if key else None


def _document(attributes: str, text: str) -> Document:
    named = dict(re.findall(r'([\w-]+)="([^"]*)"', attributes))
    metadata: dict[str, object] = {"source": named.get("name") or "Attached file"}
    if re.fullmatch("[0-9]{1,3}", named.get("id", "")):
        metadata[_NUMBER] = int(named["id"])
    return Document(text.strip(), metadata=metadata)
