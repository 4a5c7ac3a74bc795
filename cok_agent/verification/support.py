"""The check: one verdict for each claim, whether it comes from an answer, a triple or an explanation."""

from collections.abc import Sequence

from cok_agent.language.words import tokenize
from cok_agent.models import EMBEDDER
from cok_agent.models.lexicon import load_lexicon
from cok_agent.models.verifier import Outcome, Pair, Verifier
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim
from cok_agent.verification.doubts import find_doubted
from cok_agent.verification.evidence import Evidence
from cok_agent.verification.exact import Literals, code_names, find_vetoed
from cok_agent.verification.foreign import is_foreign
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.selection import BEST_ONLY

SUPPORTED = 0.55  # Above a half, since a wrong citation is worse than a needless doubt.
_NEARLY_SUPPORTED = SUPPORTED - 0.01  # The most that a doubted claim scores.
CONTRADICTED = 0.65
"""Less only casts doubt: `contradicted` is a finding, which costs a round and earns a "no" its citation."""
_SURELY_CONTRADICTED = 0.8  # Where nothing but the verifier shows a clash.
_RULED_OUT = 0.95  # For a "no" that rests on facts which its question did not find.
_MERE_TALK = 0.7
SURELY_SUPPORTED = 0.65  # For words that get a second try, such as the rest of a flawed sentence.


def judge(found: Sequence[Evidence], literals: Literals, verifier: Verifier) -> list[Judgement]:
    """A verdict for each claim by its own evidence, and by nothing else."""
    lexicon = load_lexicon(EMBEDDER)
    judgements = [
        Judgement(one, find_vetoed(one, literals), one.claim.form != "code" and is_foreign(one.claim.terms, lexicon))
        for one in found
    ]
    outcomes = {judgement: _without_verifier(judgement) for judgement in judgements}
    asked = [judgement for judgement, outcome in outcomes.items() if outcome is None]
    pairs = [make_pair(_to_read(one.evidence), quick=bool(one.vetoed) and one.claim.form != "no") for one in asked]
    answered = dict(zip(asked, verifier.verify(pairs), strict=True))
    for judgement, outcome in outcomes.items():
        _decide(judgement, outcome or answered[judgement])
    return judgements


def _without_verifier(judgement: Judgement) -> Outcome | None:
    """The outcome, where the verifier has nothing to add or can't judge."""
    evidence, claim = judgement.evidence, judgement.claim
    if claim.form == "aside" or _is_label(claim) or not evidence.matches:
        return Outcome(0.0, 0.0, no_claim=float(claim.form not in ("yes", "no")))
    if claim.form == "code" and code_names(claim):  # Its lead-in says what it does, and that is judged by itself.
        return Outcome(1.0, 0.0, no_claim=0.0)
    if judgement.is_foreign or _is_copy(evidence, anywhere=False):
        return Outcome(float(_is_copy(evidence, anywhere=True)), 0.0, no_claim=0.0)
    return None


def _to_read(evidence: Evidence) -> Evidence:
    """Beside a statement that the claim repeats, others only distract. Its context may still speak against it."""
    is_plain_copy = not evidence.claim.context and _is_copy(evidence, anywhere=True)
    return evidence.within(BEST_ONLY) if is_plain_copy else evidence


def _is_label(claim: Claim) -> bool:
    """Whether a heading is a word or two with no figure or verb, such as "Next steps"."""
    content = [term for term in claim.terms if term.is_content]
    says_something = any(term.is_figure or term.word.folded.endswith("ed") for term in content)
    return claim.form == "heading" and len(content) <= 2 and not says_something


def _is_copy(evidence: Evidence, *, anywhere: bool) -> bool:
    """Whether the claim repeats a whole statement. Unless `anywhere`, neither may lean on a context."""
    claim, best = evidence.claim, evidence.chosen[:1]
    if not anywhere and (claim.context or any(one.statement.context or one.antecedent for one in best)):
        return False
    words = [word.folded for word in tokenize(claim.statement)]
    return any(words == [word.folded for word in tokenize(one.statement.text)] for one in best)


def _decide(judgement: Judgement, outcome: Outcome) -> None:
    claim, evidence = judgement.claim, judgement.evidence
    # A heading that holds needs no words in common. Unless it has a figure it gets no marker, and needs no evidence.
    is_excused = claim.form == "heading" and (evidence.chosen or not any(term.is_figure for term in claim.terms))
    supported = outcome.supported if evidence.shares_a_word or is_excused else 0.0
    no_claim = outcome.no_claim
    if no_claim is None:  # A user's own entailer can't tell, and a heading mostly claims nothing.
        no_claim = float(claim.form == "heading")
    is_sound = supported + no_claim >= SUPPORTED and not judgement.vetoed
    if is_sound and no_claim > supported and _may_pass_unmarked(evidence, no_claim):
        judgement.is_claim, judgement.score = False, no_claim
    elif is_sound and supported >= no_claim:
        judgement.verdict, judgement.score = "supported", min(supported + no_claim, 1.0)
    else:
        judgement.score = 0.0 if judgement.vetoed else min(supported, _NEARLY_SUPPORTED)
        judgement.doubted = find_doubted(evidence, judgement.vetoed, outcome.faults)
        instead = evidence.opposing(judgement.doubted) if outcome.contradicted >= CONTRADICTED else None
        if instead and (outcome.contradicted >= _SURELY_CONTRADICTED or _is_plain_clash(judgement, instead)):
            judgement.verdict, judgement.instead = "contradicted", [instead]


def _is_plain_clash(judgement: Judgement, instead: Candidate) -> bool:
    """Whether the statement lacks a doubted name or figure of a sentence, or denies what a question proposes."""
    if judgement.claim.form in ("yes", "no"):
        return True
    keys = [term for term in judgement.doubted if term.is_key]
    return judgement.claim.form != "heading" and bool(keys) and not any(map(instead.said.has, keys))


def _may_pass_unmarked(evidence: Evidence, no_claim: float) -> bool:
    """`verified` vouches for unmarked words too, so a sentence must plainly be mere talk."""
    claim = evidence.claim
    if claim.form in ("heading", "aside"):
        return True
    says_something = claim.before or any(term.is_figure for term in claim.terms)
    is_bare_name = bool(evidence.unjoined) and evidence.unjoined >= claim.own_content
    return no_claim >= _MERE_TALK and not (says_something or is_bare_name)


def answer_no(judgement: Judgement) -> None:
    """Turn the verdict on what a question proposes into the verdict on "no"."""
    if judgement.verdict != "unknown":
        judgement.verdict = "supported" if judgement.verdict == "contradicted" else "contradicted"
        judgement.score = 1 - judgement.score


def cite_yes_or_no(judgements: Sequence[Judgement], verifier: Verifier) -> None:
    """An opening yes or no holds if it follows from the sentence after it, and a source states that.

    That sentence is mostly in the question's own words, which the source is not.
    """
    if len(judgements) < 2:
        return
    reply, reason = judgements[:2]
    is_reply = reply.claim.form in ("yes", "no") and reply.claim.statement
    if not (is_reply and reason.verdict == "supported" and reason.claim.form == "sentence"):
        return
    if reply.claim.form == "no" and reply.verdict == "unknown" and reason.evidence.is_from_a_graph:
        _deny_by_facts(reply, reason, verifier)
    if reply.vetoed:
        return
    if reply.verdict == "supported" and set(reason.cited) <= set(reply.evidence.shown):
        reply.instead = reason.cited  # A better guide to the deciding statement than the question's words are.
    elif reply.verdict == "unknown":
        [outcome] = verifier.verify([Pair.plain(reason.claim.statement, reply.claim.statement)])
        chance = outcome.supported if reply.claim.form == "yes" else outcome.contradicted
        if reply.claim.form == "yes" and _repeats(reason.claim, reply.claim):
            chance = 1 - outcome.contradicted
        if chance >= SURELY_SUPPORTED:
            reply.verdict, reply.score, reply.instead = "supported", min(chance, reason.score), reason.cited


def _deny_by_facts(reply: Judgement, reason: Judgement, verifier: Verifier) -> None:
    """The question's words may find no fact, though the reason's rule it out: "still trading" and "year closed"."""
    evidence = reason.evidence.of(reply.claim)
    if all(row.any() for term, row in evidence.matches.items() if term.is_key):
        [outcome] = verifier.verify([make_pair(evidence)])
        if outcome.contradicted >= _RULED_OUT:
            reply.verdict, reply.score = "supported", min(outcome.contradicted, reason.score)
            reply.instead = reason.cited


def _repeats(reason: Claim, proposal: Claim) -> bool:
    """Whether the reason has the proposal word for word. A condition that follows limits the "yes" too."""
    said, proposed = (" ".join(word.stem for word in tokenize(claim.statement)) for claim in (reason, proposal))
    return f"{said} ".startswith(f"{proposed} ")
