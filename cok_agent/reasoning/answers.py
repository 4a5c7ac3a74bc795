"""A checked answer, taken apart for comparing with its question."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from itertools import groupby

from cok_agent.language.acronyms import is_short_acronym
from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import Word, stems, tokenize
from cok_agent.report import Report, Triple, doubted_spans
from cok_agent.verification.framing import is_refusal

# "The top 3" and "explain it in French" say how to answer, and "which Grammys" with what, not what about.
_MANNER = re.compile(
    r"(?<=[a-z] )\d{1,2}(?= |$)|\b(?:in|into|as) (?:an? )?(?:[A-Z]{3,8}|Markdown|[A-Z][a-z]+(?:ish|ese|an|ch|ic))\b"
    r"|(?i:\b(?:what|which|many)) [A-Z][a-z]+s\b"
)
_SLIP = 0.75  # How alike two stems must be for one to be a typing slip of the other.
_SHORTEST_SLIP = 4  # Letters. A shorter stem is close to too many others.
_MOST_CAPITALISED = 2  # Small words. With more, every word has a capital.


class CheckedAnswer:
    """An answer's sentences by kind, and the sources that it rests on."""

    def __init__(self, report: Report) -> None:
        self.text = report["answer"]
        self.refusals: list[str] = []
        self.doubted: list[str] = []
        self.sound: list[str] = []
        self.names_a_gap = False
        """Whether a refusal marks an entity that the model itself listed as unknown."""
        claims = []
        for start, end in split_sentences(self.text):
            sentence = self.text[start:end]
            verdicts = {span["verdict"] for span in report["spans"] if span["start"] < end and start < span["end"]}
            if refuses := is_refusal(sentence):
                self.refusals.append(sentence)
                self.names_a_gap |= "unknown" in verdicts
            elif verdicts - {"supported"}:
                self.doubted.append(sentence)
            elif verdicts:
                self.sound.append(sentence)
            if "supported" in verdicts or (verdicts and not refuses):
                claims.append(sentence)
        self.claims = " ".join(claims)
        self.stems = set(stems(self.claims))

        doubts = doubted_spans(report)
        kept = zip([0, *(span["end"] for span in doubts)], [*(span["start"] for span in doubts), None], strict=True)
        self.undoubted = " … ".join(self.text[start:end] for start, end in kept)
        """The answer with a gap in place of each doubt."""
        self.is_cited = any(span["verdict"] == "supported" for span in report["spans"])
        numbers = {evidence["reference"] for span in report["spans"] for evidence in span["evidence"]}
        cited = [reference for reference in report["references"] if reference["number"] in numbers]
        self.cites_documents = any(reference["kind"] == "document" for reference in cited)
        self.facts = [Triple(*fact["metadata"]["triple"]) for fact in cited if fact["kind"] == "triple"]
        self.vocabulary = self.stems.union(*(stems(f"{r['title'] or ''} {r['text']}") for r in report["references"]))
        """The stems of its claims, and of every source that they or its triples cite."""


def stretches(text: str, keep: Callable[[Word], bool]) -> list[str]:
    """Each unbroken run of the words that `keep` accepts."""
    runs = [list(run) for kept, run in groupby(tokenize(text), keep) if kept]
    return [text[run[0].start : run[-1].end] for run in runs]


def names_outside(part: str, known: set[str]) -> list[str]:
    """The names and figures in a question of which at least half the words are not `known`, typing slips aside."""
    if (
        sum(word.text[0].isupper() for word in tokenize(part) if not word.is_content) > _MOST_CAPITALISED
        or part.isupper()
    ):
        return []  # Where every word has a capital, capitals mean nothing.

    def is_known(stem: str) -> bool:
        may_be_slip = stem.isalpha() and len(stem) >= _SHORTEST_SLIP
        return stem in known or (may_be_slip and bool(get_close_matches(stem, known, 1, _SLIP)))

    part = _MANNER.sub(",", part)
    runs = stretches(part, lambda word: word.start > 0 and word.is_content and not word.text[0].islower())
    # The sources may well put an acronym in other words.
    names = [name for run in runs for name in run.split(", ") if not is_short_acronym(name)]
    return [name for name in names if 2 * sum(map(is_known, stems(name))) <= len(stems(name))]
