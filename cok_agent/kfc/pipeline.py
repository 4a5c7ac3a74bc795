"""From seeds to checked instances: entities, a question, a gold answer with markers, and a second answer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from cok_agent.checking import check
from cok_agent.errors import CokError
from cok_agent.evaluation.concurrency import work_through
from cok_agent.kfc import prompts
from cok_agent.kfc.annotation import annotate, occurs, without_markers
from cok_agent.kfc.instances import Instance
from cok_agent.kfc.seeds import Seed
from cok_agent.reasoning.parser import Reply, parse_reply, without_thoughts
from cok_agent.settings import Settings

MOST_ENTITIES = 5
FAILED = "a model call failed"


class DroppedError(CokError):
    """A seed gives no sound instance. The message is the reason under which it is counted."""


@dataclass(frozen=True)
class Pipeline:
    model: BaseChatModel
    settings: Settings
    workers: int = 8
    second_answers: bool = True

    def from_questions(self, seeds: Sequence[Seed]) -> tuple[list[Instance], Counter[str]]:
        """The seeds' instances, and how many were dropped for each reason."""
        results = work_through(seeds, self._attempt, self.workers, "Labelling")
        dropped = Counter(r if isinstance(r, str) else FAILED for r in results if not isinstance(r, Instance))
        return [result for result in results if isinstance(result, Instance)], dropped

    def from_chunks(self, seeds: Sequence[Seed]) -> tuple[list[Instance], Counter[str]]:
        """The same for seeds with no question yet, so that as many are answerable as not."""
        seeds = [_asking(seed, number % 2 == 0) for number, seed in enumerate(seeds)]
        instances, dropped = self.from_questions(seeds)
        scarce, gap = _imbalance(instances)
        # One kind is mostly dropped more often than the other. The other kind's chunks get a turn at it.
        if again := [_asking(seed, scarce) for seed in seeds if seed.answerable != scarce][: 3 * (gap - 1) * (gap > 1)]:
            more, also_dropped = self.from_questions(again)
            instances, dropped = instances + more, dropped + also_dropped
        scarce, gap = _imbalance(instances)
        surplus = {one.id for one in [one for one in instances if one.answerable != scarce][: max(gap - 1, 0)]}
        return [one for one in instances if one.id not in surplus], dropped + Counter({"out of balance": len(surplus)})

    def _attempt(self, seed: Seed) -> Instance | str:
        try:
            instance = self._label(seed)
        except DroppedError as reason:
            return str(reason)
        rejected = without_thoughts(self.model.invoke(instance.prompt).text) if self.second_answers else ""
        return replace(instance, rejected=rejected if rejected not in ("", instance.reply) else None)

    def _label(self, seed: Seed) -> Instance:
        if seed.question:
            question, entities = seed.question, [seed.answer] if seed.answer else []
            gold = self._ask(prompts.pair_prompt(seed.chunks, question, seed.answer if seed.answerable else None))
            known, unknown = _sound_lists(gold, question, seed)
        else:
            found = [self._extract(chunk) for chunk in seed.chunks]
            entities = [entity for reply in found for entity in reply.known_entities]
            triples = [triple for reply in found for triple in reply.triples]
            asked = self.model.invoke(prompts.question_prompt(seed.chunks, triples, seed.answerable))
            question = _question(asked.text)
            known, unknown = _sound_lists(parse_reply(asked), question, seed)
            gold = self._ask(prompts.answer_prompt(seed.chunks, question, known, unknown, seed.answerable))
        answer = " ".join(without_markers(gold.answer).split())
        if not answer:
            raise DroppedError("a reply could not be read")
        if seed.answerable and seed.answer and not occurs(seed.answer, answer) and not _is_polar(seed.answer, answer):
            raise DroppedError("the gold answer lacks the given one")

        report = check(answer, sources=seed.chunks, question=question, settings=self.settings)
        if report["status"] != "verified" and (seed.answerable or report["status"] != "no_claims"):
            raise DroppedError("the gold answer is not supported")
        for entity in entities:  # The answer may bring in entities that the question did not name.
            if occurs(entity, answer) and _in_any(entity, seed.chunks) and not _in_any(entity, known):
                known.append(entity)
        cited = annotate(report, seed.chunks, known, unknown)
        if not re.search(r"\[\d+\]" if seed.answerable else r"\[\?\]", cited):
            raise DroppedError("the gold answer names none of its entities")
        return Instance(
            seed.id, seed.document, seed.domain, seed.chunks, question, seed.answerable, known, unknown, cited
        )

    def _extract(self, chunk: str) -> Reply:
        """The entities and triples that are worded as in the chunk."""
        reply = parse_reply(self.model.invoke(prompts.extraction_prompt(chunk)))
        entities = [entity for entity in reply.known_entities if occurs(entity, chunk)][:MOST_ENTITIES]
        triples = [triple for triple in reply.triples if occurs(triple.subject, chunk) and occurs(triple.object, chunk)]
        return Reply(known_entities=entities, triples=triples[:MOST_ENTITIES])

    def _ask(self, prompt: list[BaseMessage]) -> Reply:
        reply = parse_reply(self.model.invoke(prompt))
        if reply.cut_off or not reply.answer:
            raise DroppedError("a reply could not be read")
        return reply


def _asking(seed: Seed, answerable: bool) -> Seed:
    place = seed.id.removesuffix("?")
    return replace(seed, id=place if answerable else f"{place}?", answerable=answerable)


def _imbalance(instances: Sequence[Instance]) -> tuple[bool, int]:
    """Whether answerable instances are the fewer, and by how many the two kinds differ."""
    lead = sum(1 if instance.answerable else -1 for instance in instances)
    return lead < 0, abs(lead)


def _question(reply: str) -> str:
    if not (found := re.search(r"^\W*(?:Question\W*)?(\w.*\?)", without_thoughts(reply), re.MULTILINE | re.IGNORECASE)):
        raise DroppedError("a reply could not be read")
    return found[1]


def _sound_lists(reply: Reply, question: str, seed: Seed) -> tuple[list[str], list[str]]:
    """The known entities that the chunks hold, and the unknown ones."""
    known = [entity for entity in reply.known_entities if _in_any(entity, seed.chunks)]
    if seed.answerable:
        return known, []
    if any(_in_any(entity, seed.chunks) for entity in reply.unknown_entities):
        raise DroppedError("an unknown entity is in the chunks")
    if not reply.unknown_entities:
        raise DroppedError("an unanswerable question has no unknown entity")
    return known, list(reply.unknown_entities)


def _in_any(entity: str, texts: Sequence[str]) -> bool:
    return any(occurs(entity, text) for text in texts)


def _is_polar(short: str, answer: str) -> bool:
    return short.lower() in ("yes", "no") and answer.lower().startswith(short.lower())
