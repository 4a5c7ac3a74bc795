"""How rounds are scored, accepted and mended: one class for each value of `Settings.verification`."""

from collections.abc import Sequence

from cok_agent.graph import reports
from cok_agent.knowledge import Knowledge
from cok_agent.models.embedder import load_embedder
from cok_agent.reasoning import rethinking
from cok_agent.reasoning.context import TurnContext
from cok_agent.reasoning.coverage import find_gaps
from cok_agent.reasoning.drafts import Draft, triples_of
from cok_agent.reasoning.rethinking import Advice
from cok_agent.reasoning.sentences import find_sentences
from cok_agent.reasoning.voting import vote
from cok_agent.report import CheckedTriple, Quote, Report, Triple, doubted_spans
from cok_agent.settings import Settings
from cok_agent.verification.factuality import check_triples, score_factuality, score_reliability, score_unstated
from cok_agent.verification.faithfulness import score_faithfulness
from cok_agent.verification.wording import triple_sentence


class Strategy:
    """Scores nothing, and accepts the first round."""

    streams = True
    """Whether sentences may go out before the round is scored."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def faithfulness(self, draft: Draft, context: TurnContext) -> float | None:
        """How far the draft's explanation and answer follow from its triples."""
        return None

    def with_factuality(self, draft: Draft, context: TurnContext) -> Draft:
        """The draft with a verdict for each triple, and with the reliability that follows."""
        return {**draft, "checked": [_unknown(triple) for triple in triples_of(draft)]}

    def review(self, draft: Draft, context: TurnContext) -> Draft:
        """The draft with whatever else `accepts` needs to know."""
        return draft

    def report(self, draft: Draft, context: TurnContext, *, is_begun: bool) -> Report:
        return {**reports.conclude(draft, context, is_begun=is_begun), "factuality": None, "reliability": None}

    def accepts(self, draft: Draft) -> bool:
        return True

    def remedies(self, draft: Draft, context: TurnContext) -> Advice:
        """What might mend a draft that was not accepted."""
        return Advice(facts=[], notes=[])

    def merit(self, draft: Draft) -> tuple[float, ...]:
        """A key to sort drafts by, the weightiest part first. More is better."""
        return bool(draft["answer"]), draft["reliability"] or 0.0

    def elect(self, chains: Sequence[Draft], question: str) -> Draft:
        """The winner among one round's chains. Those that were accepted vote, or all if none was."""
        accepted = [draft for draft in chains if self.accepts(draft)]
        voters = sorted(accepted or chains, key=self.merit, reverse=True)
        return voters[vote([draft["answer"] for draft in voters], question)]

    def best(self, drafts: Sequence[Draft]) -> Draft:
        """The best of the rounds. Of equals the later wins, since it was told more."""
        return max(drafts[::-1], key=self.merit)


class Paper(Strategy):
    """Chain-of-Knowledge as published."""

    streams = False  # A later round must be free to replace the whole answer.

    def faithfulness(self, draft: Draft, context: TurnContext) -> float | None:
        if not draft["triples"] or not draft["explanation"]:
            return None
        texts = [" ".join(map(triple_sentence, triples_of(draft))), draft["explanation"]]
        joined, explanation = load_embedder(self.settings.embedder).embed(texts)
        return min(max(float(joined @ explanation), 0.0), 1.0)

    def with_factuality(self, draft: Draft, context: TurnContext) -> Draft:
        checked = self.check(triples_of(draft), context)
        reliability = score_reliability(draft["faithfulness"], score_factuality(checked), self.settings.gamma)
        return {**draft, "checked": checked, "reliability": reliability}

    def check(self, triples: Sequence[Triple], context: TurnContext) -> list[CheckedTriple]:
        return [_exactly(triple, context.knowledge) for triple in triples]

    def report(self, draft: Draft, context: TurnContext, *, is_begun: bool) -> Report:
        return reports.conclude(draft, context, is_begun=is_begun)

    def accepts(self, draft: Draft) -> bool:
        return draft["reliability"] is not None and draft["reliability"] >= self.settings.theta

    def remedies(self, draft: Draft, context: TurnContext) -> Advice:
        failed = rethinking.failed_triples(draft, self.settings.theta)
        return Advice(facts=[fact for triple in failed for fact in rethinking.corrections(triple, context)], notes=[])


class Support(Paper):
    """The paper's loop with the support check for both scores, and with the answer's own words checked too."""

    streams = True

    def faithfulness(self, draft: Draft, context: TurnContext) -> float | None:
        answer = draft["answer"]
        if draft["triples"] and len(find_sentences(answer)) > 1:
            # A few triples cannot hold all of a long answer, and what a source states needs none.
            answer = " ".join(reports.doubted_sentences(answer, context))
        return score_faithfulness(triples_of(draft), draft["explanation"], answer, context.checker)

    def check(self, triples: Sequence[Triple], context: TurnContext) -> list[CheckedTriple]:
        return check_triples(triples, context.checker)

    def review(self, draft: Draft, context: TurnContext) -> Draft:
        report = reports.report_of(draft, context)
        may_have_gaps = self.settings.sources_only and not draft.get("declined")
        return {**draft, "report": report, "gaps": find_gaps(report, context) if may_have_gaps else []}

    def accepts(self, draft: Draft) -> bool:
        is_whole = draft["answer"] and not (draft["cut_off"] or draft.get("declined") or draft["gaps"])
        # Once the sources state every word of the answer, a loosely worded triple is no reason to ask again.
        is_reliable = super().accepts(draft) or rethinking.is_verified(draft)
        return bool(is_whole) and is_reliable and not rethinking.is_contradicted(draft)

    def remedies(self, draft: Draft, context: TurnContext) -> Advice:
        return rethinking.remedies(draft, context)

    def merit(self, draft: Draft) -> tuple[float, ...]:
        doubted = len(doubted_spans(draft["report"])) if draft["report"] else 0
        return (
            bool(draft["answer"]),
            self.accepts(draft),
            not rethinking.is_contradicted(draft),
            -sum(bool(gap["leads"]) for gap in draft["gaps"]),
            -doubted,
            -len(draft["gaps"]),
            -sum(bool(gap["entities"]) for gap in draft["gaps"]),  # An open part is worse than an unsure one.
            draft["reliability"] or 0.0,
        )


def choose_strategy(settings: Settings) -> Strategy:
    return {"support": Support, "paper": Paper, "off": Strategy}[settings.verification](settings)


def _exactly(triple: Triple, knowledge: Knowledge) -> CheckedTriple:
    """An exact match in a graph, or else TransR's score."""
    match = knowledge.match_exactly(triple)
    return {
        **_unknown(triple),
        "verdict": match.verdict,
        "score": match.score if match.verdict == "supported" else score_unstated(match),
        "plausibility": match.plausibility,
        "quotes": [Quote(source=fact.source, start=0, end=len(fact.source["text"])) for fact in match.facts],
    }


def _unknown(triple: Triple) -> CheckedTriple:
    subject, relation, object_ = triple
    return CheckedTriple(
        subject=subject, relation=relation, object=object_, verdict="unknown", score=0.0, plausibility=None, quotes=[]
    )
