"""Which words of an unsupported claim are in doubt, and what is left of it without them."""

from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from cok_agent.language.terms import PHRASE_WORDS, Term
from cok_agent.language.values import BOUND_WORDS
from cok_agent.language.verbs import find_verb, is_verb
from cok_agent.models.encoder import Matrix
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import Evidence

_AT_FAULT = 0.5
_NEAR_THE_WORST = 0.6  # Where no word is plainly at fault, those with this share of the greatest risk are.
_ENOUGH_WORDS = 5  # This many words say something by themselves, even with no two names or values among them.


def find_doubted(evidence: Evidence, vetoed: frozenset[Term], faults: Matrix | None) -> frozenset[Term]:
    """The claim's own terms that are at fault, or all of them if the fault can't be pinned down.

    `faults` is the verifier's, and ends with the statement's characters.
    """
    claim = evidence.claim
    terms = claim.own_terms or claim.terms  # A yes or no has only its question's.
    doubted = set(vetoed)
    if faults is not None and terms:
        own = faults[len(faults) - len(claim.statement) :]
        risks = {term: float(own[term.word.start : term.word.end].max()) for term in terms if term.is_content}
        least = _AT_FAULT if vetoed else min(_AT_FAULT, _NEAR_THE_WORST * max(risks.values(), default=0))
        # A veto explains the verdict, so words that the evidence has get their chance to be cited.
        doubted |= {
            term for term, risk in risks.items() if risk >= least and not (vetoed and evidence.matches[term].any())
        }
    for _, run in groupby(terms, lambda term: (term.name, term.phrase) if term.name else term):
        if not doubted.isdisjoint(name := list(run)):
            doubted.update(name)
    return frozenset(doubted.intersection(terms) or terms)


def find_rest(evidence: Evidence, doubted: frozenset[Term]) -> list[Term]:
    """The other terms, if they say something by themselves. A bare subject does not."""
    terms = evidence.claim.own_terms
    firm = [term for at, term in enumerate(terms) if not (term in doubted and _is_modifier(terms, at))]
    phrases = [list(phrase) for _, phrase in groupby(firm, lambda term: term.phrase)]
    phrases = [phrase for phrase in phrases if not _hangs_on_doubt(phrase, terms, doubted)]
    whole = [phrase for phrase in phrases if doubted.isdisjoint(phrase)]
    stumps = [_before(phrase, doubted) for phrase in phrases if phrase not in whole]
    kept = {term for phrase in whole for term in phrase}
    # In "has hubs at A and B", B needs the words that lead to A.
    members = {phrase[0].phrase for phrase in whole if _is_member(phrase[0].phrase, phrase)}
    for stump in filter(None, stumps):
        if _says_something(stump) or (whole and _keys(stump)) or stump[0].phrase + 1 in members:
            kept.update(stump)
    rest = [term for term in terms if term in kept]
    opens_claim = rest[:1] == terms[:1] and (len(rest) > _ENOUGH_WORDS or sum(t.is_content for t in rest) > 2)
    if rest and evidence.claim.statement[rest[-1].word.end :].startswith(":") and not _says_something(rest):
        return []  # A label.
    is_stated = not any(term.is_key and term in evidence.absent for term in rest)
    stands_alone = opens_claim or _says_something(rest) or len(whole) > 1 or any(map(_is_clause, whole))
    return rest if is_stated and stands_alone else []


def _is_clause(phrase: list[Term]) -> bool:
    """Whether a phrase has a subject, a verb, and a name or a value: "the firm is owned by Tarn"."""
    words = [term.word for term in phrase if term.word.folded not in PHRASE_WORDS]
    return bool(_keys(phrase)) and not is_verb(words, 0) and find_verb(words) is not None


def _is_modifier(terms: list[Term], at: int) -> bool:
    """Whether the word stands between an article and its noun, so that the sentence can do without it."""
    words = [term.word for term in terms]
    opening = next((word for word in reversed(words[:at]) if not word.is_content), None)
    is_inside = opening and opening.folded in ("a", "an") and not terms[at].is_key and not is_verb(words, at)
    return bool(is_inside) and any(one.is_content and one.phrase == terms[at].phrase for one in terms[at + 1 : at + 2])


def _hangs_on_doubt(phrase: list[Term], terms: list[Term], doubted: frozenset[Term]) -> bool:
    """Whether a phrase speaks of what is in doubt: "which…" of the word before it, or "affecting…" of the subject."""
    earlier = [term for term in terms[: terms.index(phrase[0])] if term.is_content]
    opening = phrase[0].word
    if earlier and opening.folded in ("which", "who", "whose"):
        return earlier[-1] in doubted
    return bool(earlier) and opening.text.islower() and opening.text.endswith("ing") and earlier[0] in doubted


def _before(phrase: list[Term], doubted: frozenset[Term]) -> list[Term]:
    """A phrase up to its last content word before the first doubt, since what follows a doubt hangs on it."""
    first = next(index for index, term in enumerate(phrase) if term in doubted)
    value = phrase[first].value
    its_own = BOUND_WORDS if value and value.bound != "exact" else ()  # "Up to" goes with its figure.
    while first and (not phrase[first - 1].is_content or phrase[first - 1].word.folded in its_own):
        first -= 1
    return phrase[:first]


def _keys(terms: list[Term]) -> int:
    """How many names and values there are."""
    names = sum(is_name for is_name, _ in groupby(terms, lambda term: term.name))
    return names + sum(term.is_figure for term in terms)


def _says_something(terms: list[Term]) -> bool:
    return _keys(terms) > 1 or sum(term.is_content for term in terms) >= _ENOUGH_WORDS


def _is_member(phrase: int, terms: list[Term]) -> bool:
    """Whether a phrase is just a name or a value, as in a list."""
    return all(term.is_key for term in terms if term.phrase == phrase and term.is_content)


def shortened(claim: Claim, rest: list[Term]) -> Claim:
    """The claim with only these of its own terms, each with the punctuation before it."""
    terms, statement = claim.own_terms, claim.statement
    starts = {term: before.word.end for before, term in pairwise(terms)}
    pieces = {term: statement[starts.get(term, len(claim.before)) : term.word.end] for term in rest}
    for last, following in pairwise(rest):
        dropped = terms[terms.index(last) + 1 : terms.index(following)]
        # A list that loses its first member keeps what led into it: "at A and B" becomes "at B".
        ends_phrase = bool(dropped) and dropped[0].phrase == last.phrase != following.phrase
        if ends_phrase and dropped[-1].is_key and _is_member(following.phrase, rest):
            lead = "".join(f" {term.word.text}" for term in takewhile(lambda term: not term.is_content, dropped))
            pieces[following] = lead + ("" if following.word.folded in ("and", "or") else f" {following.word.text}")
    text = "".join(pieces.values()).lstrip(",;:) ")
    return replace(claim, text=text if claim.after else f"{text}.", links=[])
