"""Names that no source has, or that the sources never connect with the rest of the claim."""

import re
from collections.abc import Iterator

import numpy as np

from cok_agent.language.words import DETERMINERS
from cok_agent.verification.alignment import Alignment, Link
from cok_agent.verification.conflicts.conflict import Conflict


def missing(alignment: Alignment) -> Iterator[Conflict]:
    absent = (link for link in alignment.links if link.own and not link.found and not link.term.value)
    return (Conflict("name", [link]) for link in absent if _is_name(alignment, link))


def _is_name(alignment: Alignment, link: Link) -> bool:
    """A capital proves little at the start of a sentence, or in a label such as "Dry Climate: ..."."""
    claim, word, lexicon = alignment.claim, link.term.word, alignment.library.lexicon
    is_common = lexicon.knows(word.folded, word.stem)
    if link.at > 0:
        in_label = claim.form != "answer" and word.start < claim.statement.find(": ")
        return link.term.name and len(word.text) > 1 and not (in_label and is_common)
    is_command = any(term.word.folded in DETERMINERS for term in claim.terms[1:2])
    return word.text[0].isupper() and not is_common and not is_command


def missing_code(alignment: Alignment) -> Iterator[Conflict]:
    """A name in code type has one spelling: `max_jobs` is not `max_workers`, nor "max" and "jobs" apart."""
    for code in re.finditer(r"`([^`]+?)(?:\(\))?`", alignment.claim.statement):
        links = [link for link in alignment.links if link.own and code.start() < link.term.word.start < code.end()]
        if any(not link.term.value for link in links):
            texts = (entry.passage.text.lower() for entry in alignment.library.entries)
            if not any(all(part in text for part in code[1].lower().split()) for text in texts):
                yield Conflict("name", links)


def unconnected(alignment: Alignment) -> Iterator[Conflict]:
    sources = alignment.library.sources
    keys = [link for link in alignment.links if (link.term.is_key or link.at == 0) and link.found]
    for link in (link for link in keys if link.term.is_key):
        others = [other for other in keys if abs(other.at - link.at) > 2 or other.term.name != link.term.name]
        here = link.matches > 0
        near = here | (np.roll(here, 1) & (sources == np.roll(sources, 1)))
        near |= np.roll(here, -1) & (sources == np.roll(sources, -1))
        if others and not any(other.matches[near].any() for other in others):
            yield Conflict("stray" if _is_stray(alignment, link) else "stitched", [link])


def _is_stray(alignment: Alignment, link: Link) -> bool:
    """Whether the name's source neither has the claim's other words nor shares a name with the other evidence."""
    library = alignment.library
    homes = np.isin(library.sources, library.sources[link.matches > 0])
    others = [other for other in alignment.links if not (other.term.name and abs(other.at - link.at) <= 2)]
    if not link.term.name or any(other.matches[homes].any() for other in others):
        return False
    sides: dict[bool, set[str]] = {True: set(), False: set()}
    for position in alignment.chosen:
        sides[bool(homes[position])] |= {t.word.stem for t in library.entries[position].passage.terms if t.name}
    return sides[True].isdisjoint(sides[False])


def other_subject(alignment: Alignment) -> Iterator[Conflict]:
    library, names = alignment.library, alignment.claim.topic
    if not (names and alignment.chosen and alignment.claim.opens_with_pronoun):
        return
    passage = alignment.evidence[0].passage
    if any(term.name for term in passage.terms + passage.context):
        same_source = library.sources == library.sources[alignment.chosen[0]]
        rows = [library.matches({name.word.stem}) for name in names]
        if any(row.any() for row in rows) and not any(row[same_source].any() for row in rows):
            yield Conflict("pronoun", alignment.links)
