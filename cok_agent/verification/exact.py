"""Exact checks on values, names, addresses and code. They can veto a citation, but never grant one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from cok_agent.language.acronyms import is_acronym
from cok_agent.language.comparison import compare
from cok_agent.language.degrees import COMPARING, has_superlative
from cok_agent.language.prose import ADDRESS, Range, find_inline_code
from cok_agent.language.terms import Term
from cok_agent.language.units import UNITS
from cok_agent.language.values import Bound, Value
from cok_agent.language.words import tokenize
from cok_agent.models import EMBEDDER
from cok_agent.models.lexicon import load_lexicon
from cok_agent.report import Source
from cok_agent.verification.candidates import content_of
from cok_agent.verification.claims import Claim
from cok_agent.verification.code import find_names
from cok_agent.verification.evidence import Evidence

_TELLING_WORDS = 2
_UNBOUNDED = ("exact", "about")
_OTHER_SIDE: dict[Bound, Bound] = {"above": "at most", "at most": "above", "below": "at least", "at least": "below"}
_PLACEHOLDER = re.compile(r"(?:api\.)?example\.(?:com|org|net)|(?:localhost|127\.0\.0\.1)(?:[:/].*)?")
# The number of a setting or an option, as in `port: 8443` and `--retries 3`. A call's arguments are mostly examples.
_ASSIGNED = re.compile(r"""["']?(?: ?[=:] ?| )(\d+(?:\.\d+)?)(?![.,]?\d|[^(]*\))""")
_DEFINITE = re.compile(r"(?i)\b(?:the|these|those|your) $")
_PLURAL_NOUN = re.compile(r" (?:[a-z]+ )?(?!is\b|was\b|has\b|as\b)[a-z]+s\b")
_DECLINE = re.compile(
    r"\b(?:los[st]|f[ae]ll|drop|declin|decreas|down|below|deficit|shr[aiu]nk|outflow|overdr|owe|south|west|less|lower)",
    re.I,
)


class Literals:
    """The sources' text and addresses, in which an address or a name from code is sought as it is written."""

    def __init__(self, sources: Sequence[Source], question: str = "") -> None:
        self._sources, self.question = sources, question

    @cached_property
    def text(self) -> str:
        texts = (f"{source['text']} {source['url'] or ''}".replace("\\/", "/") for source in self._sources)
        return "\n".join(texts)


def find_vetoed(evidence: Evidence, literals: Literals) -> frozenset[Term]:
    """The terms of the claim that no source could be stating."""
    claim = evidence.claim
    code = _code(claim)
    addresses = [(match.span(), match[0]) for match in ADDRESS.finditer(claim.statement)]
    # The question is no source, but code may use its names, and a heading or a refusal may repeat it.
    texts = [literals.text, evidence.premise, literals.question]
    names = code_names(claim)
    wrong = [span for span in names if not _has_name(texts, claim.statement[slice(*span)])]
    assigned = (_ASSIGNED.match(claim.statement, end) for _, end in names)
    wrong += [number.span(1) for number in assigned if number and not _has_number(texts, number[1], evidence)]
    wrong += [
        span
        for span, address in [*addresses, *claim.links]
        if not _has_address(texts, address) and not (_within(span, code) and _PLACEHOLDER.fullmatch(_bare(address)))
    ]
    wrong += [span for span, address in addresses if _is_borrowed(address, span, evidence)]
    asked = content_of(literals.question if claim.form in ("heading", "aside") else "")
    verbatim = code + [span for span, _ in addresses]
    unstated = (
        term
        for term in evidence.absent
        if not _within((term.word.start, term.word.end), verbatim) and not asked.has(term)
    )
    return frozenset(
        [term for term in unstated if _is_unstated_value(term, evidence) or _is_unstated_name(term)]
        + _miscounted(evidence)
        + ([*evidence.unjoined, *_unranked(evidence)] if evidence.is_from_a_graph else [])
        + [term for term in claim.terms if _within((term.word.start, term.word.end), wrong)]
    )


def code_names(claim: Claim) -> list[Range]:
    """Where the statement has names in code that must come from the sources."""
    return [(start + a, start + b) for start, end in _code(claim) for a, b in find_names(claim.statement[start:end])]


def _code(claim: Claim) -> list[Range]:
    return [(0, len(claim.text))] if claim.form == "code" else find_inline_code(claim.statement)


def _within(span: Range, ranges: Iterable[Range]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in ranges)


def _has_name(texts: list[str], name: str) -> bool:
    pattern = re.compile(rf"(?<![\w-]){re.escape(name)}(?!\w|-\w)")
    return any(name in text and pattern.search(text) for text in texts)


def _has_number(texts: list[str], number: str, evidence: Evidence) -> bool:
    """In any form: code's `10.0` is "10" and "ten"."""
    digits = re.escape(number.rstrip("0").removesuffix(".") if "." in number else number)
    pattern = re.compile(rf"(?<![\d.]){digits}(?:{'' if '.' in digits else '[.]'}0+)?(?![.,]?\d)")
    stated = (value.amount for candidate in evidence.shown for value in candidate.said.values)
    return float(number) in stated or any(map(pattern.search, texts))


def _bare(address: str) -> str:
    return re.sub(r"^(?:https?://|mailto:)?(?:www\.)?|/?(?:#[^#]*)?$", "", address) or address


def _has_address(texts: list[str], address: str) -> bool:
    """A page must be given whole. A site is given by any of its pages."""
    bare = _bare(address)
    goes_on = r"/?[\w-]|\.\w" if "/" in bare else r"[\w-]|\.\w"
    pattern = re.compile(rf"(?:(?<![\w.-])|(?<=www\.)){re.escape(bare)}(?!{goes_on})", re.I)
    return any(pattern.search(text) for text in texts)


def _is_borrowed(address: str, span: Range, evidence: Evidence) -> bool:
    """Whether the claim's other words are all missing where the address is given, and found beside another one."""
    rows = [row for term, row in evidence.matches.items() if not _within((term.word.start, term.word.end), [span])]
    shared: dict[bool, list[int]] = {True: [], False: []}
    for at, candidate in enumerate(evidence.chosen):
        if ADDRESS.search(text := candidate.statement.text):
            shared[_has_address([text], address)].append(sum(row[at] == 1 for row in rows))
    return max(shared[True], default=1) == 0 and max(shared[False], default=0) >= _TELLING_WORDS


def _is_unstated_value(term: Term, evidence: Evidence) -> bool:
    """Bounds and counts in words often follow from a source that doesn't give them, so they are the verifier's."""
    value = term.value
    if value is None or not term.is_figure or (value.spelled and not value.unit):
        return False
    if evidence.claim.form == "heading" and not (value.unit or any(value.date)):
        return False  # "Here are 5 tips" counts the answer's own parts.
    stated = [one for candidate in evidence.shown for one in (*candidate.said.values, *candidate.implied.values)]
    if value.bound not in _UNBOUNDED:  # Unless the source gives another bound for such a thing.
        rest = replace(value, bound=_OTHER_SIDE[value.bound])  # "Up to 5" may speak of what is "over 5" too.
        is_other_side = any(one.bound == rest.bound and compare(rest, one) == "same" for one in stated)
        differs = any(one.bound not in _UNBOUNDED and compare(value, one) == "different" for one in stated)
        return differs and not is_other_side
    forms = _looser_forms(value, evidence.claim.statement)
    return not (_is_reckoned(term, stated) or any(compare(form, one) == "same" for form in forms for one in stated))


def _unranked(evidence: Evidence) -> list[Term]:
    """A graph bears out "the heaviest" only by a fact that ranks its things."""
    terms = evidence.claim.terms
    # "At least" and "best known" rank nothing.
    idioms = [term for before, term in pairwise(terms) if before.word.folded == "at" or term.word.folded == "best"]
    ranking = [term for term in evidence.absent if has_superlative([term.word]) and term not in idioms]
    if not ranking:
        return []
    stated = tokenize(evidence.premise)
    is_ranked = has_superlative(stated) or any(word.folded in COMPARING for word in stated)
    return [] if is_ranked else ranking


def _miscounted(evidence: Evidence) -> list[Term]:
    """A lead-in's only count, if neither its own list nor the evidence bears it out: "Five are overdue:"."""
    claim = evidence.claim
    if not claim.items:
        return []
    counts = [term for term in claim.terms if is_count(term, claim.statement)]
    if len(counts) != 1 or (counts[0].value and counts[0].value.amount == claim.items):
        return []
    return [] if evidence.matches[counts[0]].any() else counts


def is_count(term: Term, statement: str) -> bool:
    """Whether a number counts the noun after it. "The two" were counted before."""
    value = term.value
    if not value or value.kind != "number" or value.unit or value.bound != "exact" or value.version or value.date[0]:
        return False
    is_known = _DEFINITE.search(statement, 0, value.start)
    return value.amount > 1 and bool(_PLURAL_NOUN.match(statement, value.end)) and not is_known


def _is_reckoned(term: Term, stated: list[Value]) -> bool:
    """Whether the value could be an age, a length of time or a century, worked out from the years that are stated."""
    value, years = term.value, {one.date[0] for one in stated if one.date[0]}
    if value is None or value.kind != "number" or value.unit not in (None, UNITS["year"], UNITS["century"]):
        return False
    is_century = not term.word.text[-1].isdigit() and any(year // 100 + 1 == value.amount for year in years)
    return is_century or any(0 <= later - earlier - value.amount <= 1 for later in years for earlier in years)


def _looser_forms(value: Value, statement: str) -> Iterable[Value]:
    if value.kind == "date" and value.date[1]:
        yield replace(value, date=(None, *value.date[1:]))  # An article gives its year once, and its dates without it.
    if value.kind == "number" and _DECLINE.search(statement) and not statement[: value.start].endswith(" to "):
        yield replace(value, amount=-value.amount)  # "A loss of 5" is -5, but "fell to 5" is not.


def _is_unstated_name(term: Term) -> bool:
    """A common name or an acronym may stand for another, as "Britain" does for "UK". A rare name can't."""
    word = term.word
    return term.name and not is_acronym(word.text) and not load_lexicon(EMBEDDER).knows(word.folded, word.stem)
