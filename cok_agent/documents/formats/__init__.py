"""A reader for each format. Each turns a file's bytes into documents, laid out as Markdown unless they are data.

A reader's warnings and errors read on from the file's name, which the caller adds.
"""

from collections.abc import Callable
from functools import partial

from cok_agent.documents.formats.captions import read_captions
from cok_agent.documents.formats.code import LANGUAGES, read_code
from cok_agent.documents.formats.html import read_html
from cok_agent.documents.formats.mail import read_mail, read_mailbox
from cok_agent.documents.formats.markdown import Reading
from cok_agent.documents.formats.pdf import read_pdf
from cok_agent.documents.formats.records import read_json, read_xml, read_yaml
from cok_agent.documents.formats.rst import read_rst
from cok_agent.documents.formats.sheets import read_delimited
from cok_agent.documents.formats.slides import read_pptx
from cok_agent.documents.formats.text import read_text
from cok_agent.documents.formats.word import read_docx
from cok_agent.documents.formats.workbooks import read_xlsx

READING_VERSION = 4
"""Raise it when a file would give other chunks than before. Indexes then read their files again."""

PACKED: dict[str, Callable[[bytes], Reading]] = {
    ".pdf": read_pdf,
    **dict.fromkeys([".docx", ".docm"], read_docx),
    **dict.fromkeys([".pptx", ".pptm"], read_pptx),
    **dict.fromkeys([".xlsx", ".xlsm"], read_xlsx),
}
"""These hold pictures too, so their limit on size is higher."""

READERS: dict[str, Callable[[bytes], Reading]] = {
    **PACKED,
    **dict.fromkeys([".txt", ".text", ".md", ".markdown", ".mdx"], read_text),
    ".rst": read_rst,
    **dict.fromkeys([".vtt", ".srt"], read_captions),
    **dict.fromkeys([".html", ".htm", ".xhtml"], read_html),
    **dict.fromkeys([".csv", ".tsv"], read_delimited),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], read_json),
    **dict.fromkeys([".yaml", ".yml"], read_yaml),
    ".xml": read_xml,
    ".eml": read_mail,
    ".mbox": read_mailbox,
    **{suffix: partial(read_code, language=language) for suffix, language in LANGUAGES.items()},
}
