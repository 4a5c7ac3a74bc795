"""Which parts of a question an answer leaves open. A true statement is not always an answer."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import groupby
from typing import Literal, TypedDict

from langchain_core.documents import Document

from cok_agent.knowledge import Knowledge
from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.matching.senses import meaning, senses_of
from cok_agent.knowledge.phrases import read_phrase, root
from cok_agent.language.answers import frame_answer
from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import Word, stems, tokenize, word_set
from cok_agent.reasoning.leads import Lead, find_lead, lead_in_documents
from cok_agent.reasoning.questions import form_of, split_question
from cok_agent.report import Report
from cok_agent.settings import Settings
from cok_agent.verification.claims import Claim
from cok_agent.verification.framing import is_refusal
from cok_agent.verification.grounds import Grounds
from cok_agent.verification.sources import as_sources

_FILLERS = word_set(
    "name list give tell say state please describ explain summar summaris compar much mani know exact kind"
)
_YES_OR_NO = re.compile(r"(?i)(?:^|[.!] )\W*(?:yes|no)\b")
LOG = []

Finding = Literal["answered", "unsure", "open"]


class Gap(TypedDict):
    """A part of the question that the answer does not settle."""

    part: str
    entities: list[str]
    """What the part needs and the sources lack. Empty where it is only unsure that the answer fits."""
    silent: bool
    """Whether the answer passes over the part: it neither admits to the gap nor fills it with a doubted claim."""
    leads: list[str]
    """Facts or sentences that seem to hold the answer."""


def find_gaps(
    question: str, report: Report, documents: Sequence[Document], knowledge: Knowledge, settings: Settings
) -> list[Gap]:
    """The parts of `question` that the report's answer does not settle."""
    answer = _Answer(report)
    if not answer.claims and not answer.refusals:  # Code, or a question in return.
        return []
    parts = split_question(question)
    gaps = []
    for part in parts:
        others = {stem for other in parts if other != part for stem in stems(other)}
        own = set(stems(part)) - others - _FILLERS or set(stems(part))
        admitted = not answer.claims or any(len(parts) == 1 or own & set(stems(text)) for text in answer.refusals)
        attempted = any(len(parts) == 1 or own & set(stems(text)) for text in answer.doubted)
        finding, leads = _judge(part, own, answer, documents, knowledge, settings)
        if admitted or finding != "answered":
            is_open = admitted or (finding == "open" and not attempted)
            entities = _lacking(part, own, answer, documents, knowledge) if is_open else []
            gaps.append(Gap(part=part, entities=entities, silent=is_open and not admitted, leads=leads))
    return gaps


class _Answer:
    """An answer's sentences by kind, and the sources that it rests on."""

    def __init__(self, report: Report) -> None:
        text, spans = report["answer"], report["spans"]
        sentences = [
            (text[start:end], {span["verdict"] for span in spans if span["start"] < end and start < span["end"]})
            for start, end in split_sentences(text)
        ]
        self.text = text
        self.refusals = [sentence for sentence, _ in sentences if is_refusal(sentence)]
        self.claims = " ".join(
            s for s, verdicts in sentences if "supported" in verdicts or (verdicts and not is_refusal(s))
        )
        self.doubted = [s for s, verdicts in sentences if verdicts - {"supported"} and not is_refusal(s)]
        self.stems = set(stems(self.claims))
        cited = {evidence["reference"] for span in spans for evidence in span["evidence"]}
        self.cites_documents = any(r["kind"] == "document" for r in report["references"] if r["number"] in cited)
        self.relations = [
            r["metadata"]["triple"][1] for r in report["references"] if r["kind"] == "triple" and r["number"] in cited
        ]
        self.grounds = {stem for r in report["references"] for stem in stems(f"{r['title'] or ''} {r['text']}")}

    def gives(self, words: str, part: str) -> bool:
        """Whether the claims hold most of what `words` adds to the question."""
        new = set(stems(words)) - set(stems(part)) or set(stems(words))
        return bool(new) and 2 * len(new & self.stems) >= len(new)


def _judge(
    part: str, own: set[str], answer: _Answer, documents: Sequence[Document], knowledge: Knowledge, settings: Settings
) -> tuple[Finding, list[str]]:
    form = form_of(part)
    found = knowledge.answers(part) if form == "fact" else []
    if any(set(stems(name)) <= answer.stems for known in found for name in known.entity.names if stems(name)):
        return "answered", []
    lead = lead_in_documents(part, documents, settings) if form == "fact" else Lead()
    leads = [str(fact.triple) for fact in found[0].path] if found else [lead.sentence] if lead.margin > 0 else []
    if not answer.claims or (found and not answer.cites_documents):
        return "open", leads
    if any(not _occurs(name, answer.stems | answer.grounds) for name in _names(part)):
        everywhere = {stem for document in documents for stem in stems(document.page_content)} | answer.stems
        if not all(_occurs(name, everywhere | answer.grounds) for name in _names(part)):
            return "open", []
    if form != "fact":
        if (form == "polar" and _YES_OR_NO.search(answer.text)) or not own:
            return "answered", []
        share = len(own & (answer.stems | answer.grounds)) / len(own)
        return ("answered" if share >= (0.75 if form == "polar" else 0.3) else "unsure"), []
    if not answer.cites_documents and answer.relations and _asks_another_relation(part, answer):
        return "open", leads
    said = find_lead(part, answer.claims, settings.reader)
    asked = set(stems(part)) - _FILLERS
    LOG.append(
        dict(
            part=part,
            ms=lead.margin,
            agrees=answer.gives(lead.words, part),
            ma=said.margin,
            echo=len(asked & answer.stems) / (len(asked) or 1),
            cover=len(asked & (answer.stems | answer.grounds)) / (len(asked) or 1),
            lead=lead.words,
            said=said.words,
            sa=_fits(part, said.words or lead.words, documents, knowledge, settings),
            sl=_fits(part, lead.words, documents, knowledge, settings),
        )
    )
    if lead.margin > 0 and answer.gives(lead.words, part):
        return "answered", []
    if answer.gives(lead.words, part):
        leads = []
    if not said.words:
        return "open", leads
    if not answer.cites_documents:
        return ("answered" if said.margin > 0 or not asked & answer.stems else "open"), leads
    return ("answered" if said.margin > 0 and lead.margin > -4 else "unsure" if said.margin > -4 else "open"), leads


def _fits(part: str, words: str, documents: Sequence[Document], knowledge: Knowledge, settings: Settings) -> float:
    """How well the sources support the question with `words` put in its gap."""
    if not words:
        return 0.0
    grounds = Grounds(as_sources(documents), knowledge, f"{part}?", settings.entailer)
    [judgement] = grounds.judge([Claim(words, 0, *frame_answer(f"{part}?", words), form="answer")])
    return judgement.score


def _asks_another_relation(part: str, answer: _Answer) -> bool:
    """Whether the part names a relation that neither the answer's words nor its facts express."""
    expressed = {root(word) for word in tokenize(answer.claims)}
    for relation in answer.relations:
        expressed.update(*meaning(Entity(relation, relation)).wordings)
    words = tokenize(part)
    for before, word, after in zip([None, *words], words, [*words[1:], None], strict=False):
        # In "which network" and "the network that", the noun only says what sort of thing is meant.
        is_sort = (before and before.folded in ("which", "what")) or (
            after and after.folded in ("that", "where", "which", "who")
        )
        if (
            word.is_content
            and word.text.islower()
            and not is_sort
            and root(word) not in expressed
            and senses_of(read_phrase(word.text))
        ):
            return True
    return False


def _runs(part: str, keep: Sequence[bool], words: Sequence[Word]) -> list[str]:
    runs = [
        [word for word, _ in run] for kept, run in groupby(zip(words, keep, strict=True), lambda pair: pair[1]) if kept
    ]
    return [part[run[0].start : run[-1].end] for run in runs]


def _names(part: str) -> list[str]:
    words = tokenize(part)
    if sum(word.text[0].isupper() for word in words if not word.is_content) > 2:  # Typed in capitals.
        return []
    return _runs(part, [word.start > 0 and word.is_content and not word.text[0].islower() for word in words], words)


def _occurs(name: str, known: set[str]) -> bool:
    """Whether more than half of the name's words are known, allowing for a slip of the keyboard."""
    own = stems(name)
    found = [stem in known or (stem.isalpha() and bool(get_close_matches(stem, known, 1, 0.75))) for stem in own]
    return 2 * sum(found) > len(own)


def _lacking(part: str, own: set[str], answer: _Answer, documents: Sequence[Document], knowledge: Knowledge) -> list[str]:
    """The part's names that no source has; else its other words that none has; else what it asks."""
    known = {stem for document in documents for stem in stems(document.page_content)} | answer.grounds
    if names := [name for name in _names(part) if not _occurs(name, known) and not knowledge.facts_for(name, 1)]:
        return names
    words = tokenize(part)
    asks = [word.is_content and word.stem in own - _FILLERS and word.text[0].islower() for word in words]
    unseen = [asked and word.stem not in known for word, asked in zip(words, asks, strict=True)]
    return _runs(part, unseen, words) or _runs(part, asks, words)[-1:] or [part]
