"""ConceptNet's dump of assertions: tab-separated, despite its name."""

import re
from collections.abc import Iterator

from cok_agent.knowledge.readers.rows import Row, SourceFile

CREDIT = "ConceptNet 5 by the Commonsense Computing Initiative (https://conceptnet.io), CC BY-SA 4.0"

_SITE = "https://conceptnet.io"
_WEIGHT = re.compile(r'"weight": (-?\d+(?:\.\d+)?(?:e-?\d+)?)')


def read_conceptnet(file: SourceFile) -> Iterator[Row]:
    file.credit = CREDIT
    prefix = f"/c/{file.language}/"
    for line, text in enumerate(file.lines(), 1):
        cells = text.split("\t")
        if len(cells) != 5:
            if text.strip():
                file.reject(line, f"it has {len(cells)} cells, not 5")
            continue
        _, relation, start, end, about = cells
        if not (start.startswith(prefix) and end.startswith(prefix)):
            continue
        if file.properties and relation.rpartition("/")[2] not in file.properties:
            continue
        if not (weight := _WEIGHT.search(about)):
            file.reject(line, "it has no weight")
            continue
        # A word's senses (/c/en/test/n/wikt/en_1) become one entity, since text names only the word.
        subject, object_ = (f"<{_SITE}{prefix}{node.split('/')[3]}>" for node in (start, end))
        if subject != object_ and float(weight[1]) > 0:
            yield subject, f"<{_SITE}{relation}>", object_, "", float(weight[1])
