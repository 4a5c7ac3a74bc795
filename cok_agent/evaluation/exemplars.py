"""Build exemplars as the Chain-of-Knowledge paper does, with triples found by code where it had people find them."""

import re
from collections.abc import Sequence

from langchain_core.language_models import BaseChatModel

from cok_agent.evaluation.cases import Case
from cok_agent.evaluation.scoring import is_right
from cok_agent.knowledge import Knowledge
from cok_agent.language.words import stems
from cok_agent.reasoning.exemplars import Exemplar
from cok_agent.reasoning.parser import parse_reply
from cok_agent.report import Triple

MOST_TRIPLES = 4
_SEARCHED_FACTS = 20
_DISTRACTORS = 3  # The best facts of the search, shown whether or not the answer needs them.
_PROMPT = (
    "{facts}Question: {question}\nThe right answer: {answer}\n\n"
    "Think step by step, and explain in one or two short sentences why that is right."
)


def build_exemplar(case: Case, model: BaseChatModel, knowledge: Knowledge) -> Exemplar | None:
    """None if the knowledge has no triple for the case, or the model gives no whole rationale."""
    answer, wording = _answer(case)
    question = case.question.partition("\nAnswer choices:")[0]
    queries = (question, f"{question} {wording}")
    found = [fact.triple for query in queries for fact in knowledge.facts_for(query, _SEARCHED_FACTS)]
    triples = _linking(list(dict.fromkeys(found)), question, wording)
    if not triples or not is_right(answer, case):
        return None
    facts = "".join(f"Fact: {triple}\n" for triple in triples)
    reply = parse_reply(model.invoke(_PROMPT.format(facts=facts, question=case.question, answer=answer)))
    rationale = " ".join((reply.explanation or reply.answer).split())
    if reply.cut_off or not rationale:
        return None
    # QA prompts show retrieved facts, so their exemplars show some too, not all of them needed.
    shown = dict.fromkeys([*triples, *found[:_DISTRACTORS]]) if case.form == "text" else {}
    return Exemplar(case.question, answer, triples, rationale, sources=[str(triple) for triple in shown])


def _answer(case: Case) -> tuple[str, str]:
    """The answer as a reply should give it, and its words."""
    gold = case.answers[0]
    has_choices = case.form in ("choice", "algebra")
    if has_choices and (choice := re.search(rf"\({gold}\) (.*?)(?= \([A-Z]\) |$)", case.question)):
        return choice[0], choice[1]
    if gold.lower() in ("yes", "no"):
        return f"{gold.capitalize()}.", ""
    return gold, gold


def _linking(triples: Sequence[Triple], question: str, answer: str) -> list[Triple]:
    """The triples that lead from the question to the answer, in one step or two."""
    asked, answered = set(stems(question)), set(stems(answer)) or set(stems(question))

    def named(entity: str, words: set[str]) -> bool:
        return bool(own := set(stems(entity))) and own <= words

    steps = []
    for triple in triples:  # Each can be followed in either direction.
        steps += [(triple.subject, triple.object, triple), (triple.object, triple.subject, triple)]
    firsts = [(end, triple) for start, end, triple in steps if named(start, asked)]
    if direct := [triple for end, triple in firsts if named(end, answered)]:
        return list(dict.fromkeys(direct))[:MOST_TRIPLES]
    paths = (
        [first, second]
        for middle, first in firsts
        for start, end, second in steps
        if start == middle and named(end, answered) and first != second
    )
    return next(paths, [])
