"""E-mail, one document for each stretch of a message that one person wrote."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage
from itertools import pairwise

from langchain_core.documents import Document

from cok_agent.documents.formats.html import html_to_markdown
from cok_agent.documents.formats.markdown import Reading, listed
from cok_agent.documents.formats.text import decode
from cok_agent.errors import InputError
from cok_agent.plain import plain_text
from cok_agent.statements.blocks import split_blocks
from cok_agent.statements.markup import one_line
from cok_agent.statements.speakers import Speakers

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read_mail(data: bytes) -> Reading:
    return _read([data.removeprefix(b"\xef\xbb\xbf")])


def read_mailbox(data: bytes) -> Reading:
    messages = re.split(rb"(?:\A|\n\r?\n)From [^\n]*\n", data)
    return _read([re.sub(rb"(?m)^>(?=>*From )", b"", message) for message in messages if message.strip()])


def _read(messages: list[bytes]) -> Reading:
    documents: list[Document] = []
    attached = []
    for data in messages:
        try:
            message = email.message_from_bytes(data, policy=email.policy.default)
            headers = {name: plain_text(one_line(str(message[name]))) for name in _HEADERS if message[name]}
            attached += [one_line(part.get_filename() or "unnamed") for part in message.iter_attachments()]
            body = _body(message)
        except InputError:
            raise
        except Exception as error:  # The parser of headers fails in many ways.
            raise InputError("is a damaged message: save it again.") from error
        if not headers:
            raise InputError("is no e-mail message, as it has no sender or subject: save it as .txt.")
        documents += _by_writer("".join(f"{name}: {text}\n" for name, text in headers.items()) + f"\n{body}", headers)
    warning = f"has attachments, which are left out ({listed(attached)}): save them as files."
    return Reading(documents, plain_text(warning) if attached else None)


def _body(message: EmailMessage) -> str:
    # The plain form of a message loses its tables, and shows what was struck out.
    part = message.get_body(("html", "plain"))
    content = part.get_payload(decode=True) if part else None
    if not part or not isinstance(content, bytes):
        return ""
    text = decode(content, part.get_content_charset())
    return html_to_markdown(text)[0] if part.get_content_subtype() == "html" else text


def _by_writer(text: str, headers: dict[str, str]) -> Iterator[Document]:
    """The writer is a heading, so that it stays with every chunk."""
    title = {"title": headers["Subject"]} if "Subject" in headers else {}
    speakers, starts = Speakers(), [(0, "")]
    for block in split_blocks(text, 0, len(text)):
        speakers.follow(block, text[block.start : block.end])
        writer = speakers.writers.get(block.quotes, "")
        last_start, last_writer = starts[-1]
        if writer == last_writer:
            continue
        if last_writer or block.quotes:
            starts.append((text.rfind("\n", 0, block.line_start) + 1, writer))
        else:  # The headers are read before they have named their writer.
            starts[-1] = last_start, writer
    for (start, writer), (end, _) in pairwise([*starts, (len(text), "")]):
        headings = [f"Written by {writer}"] if writer else []
        yield Document(text[start:end].strip(), metadata={**title, "headings": headings})
