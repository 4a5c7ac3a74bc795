"""Wikidata's JSON: a dump, which has one entity a line, or a saved reply of its API."""

from collections.abc import Iterator

import orjson

from cok_agent.errors import InputError
from cok_agent.knowledge.readers.rows import Row, SourceFile
from cok_agent.knowledge.wikibase import CREDIT, entity_rows
from cok_agent.limits import MAX_JSON


def read_wikidata_json(file: SourceFile) -> Iterator[Row]:
    file.credit = CREDIT
    is_reply = b'"entities"' in file.head()[:40]
    records = ["".join(file.lines(MAX_JSON))] if is_reply else file.lines()
    for line, text in enumerate(records, 1):
        if (text := text.strip().removesuffix(",")) in ("", "[", "]"):
            continue
        try:
            record = orjson.loads(text)
            entities = record["entities"].values() if is_reply else [record]
            known = [entity for entity in entities if "missing" not in entity]
            rows = [row for entity in known for row in entity_rows(entity, file.language, file.properties)]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if is_reply:
                raise InputError(f"{file.path} is not a reply of Wikidata's API: {error}.") from error
            file.reject(line, "it is not a Wikidata entity")
        else:
            yield from rows
