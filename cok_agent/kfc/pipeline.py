"""From seeds to checked instances: entities, a question, a gold answer with markers, and a second answer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from langchain_core.language_models import BaseChatModel

from cok_agent.checking import check
from cok_agent.errors import CokError
from cok_agent.evaluation.concurrency import work_through
from cok_agent.kfc import prompts
from cok_agent.kfc.annotation import annotate, lacking, names_in, occurs
from cok_agent.kfc.instances import Instance
from cok_agent.kfc.seeds import Seed
from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import fold
from cok_agent.reasoning.drafts import without_markers
from cok_agent.reasoning.parser import Reply, parse_reply, without_thoughts
from cok_agent.settings import Settings
from cok_agent.verification.framing import is_refusal

MOST_ENTITIES = 5
FAILED = "a model call failed"
UNREADABLE = "a reply could not be read"

_TRIES = 3  # Seeds tried again for each instance that the scarcer kind lacks.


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
        scarce, excess = _imbalance(instances)
        # One kind is mostly dropped more often than the other. The other kind's chunks get a turn at it.
        if again := [_asking(seed, scarce) for seed in seeds if seed.answerable != scarce][: _TRIES * excess]:
            more, also_dropped = self.from_questions(again)
            instances, dropped = instances + more, dropped + also_dropped
        scarce, excess = _imbalance(instances)
        surplus = set([one.id for one in instances if one.answerable != scarce][:excess])
        return [one for one in instances if one.id not in surplus], dropped + Counter({"out of balance": len(surplus)})

    def _attempt(self, seed: Seed) -> Instance | str:
        try:
            instance = self._check(_from_pair(seed) if seed.question else self._write(seed))
        except DroppedError as reason:
            return str(reason)
        rejected = without_thoughts(self.model.invoke(instance.prompt).text) if self.second_answers else ""
        return replace(instance, rejected=rejected if rejected not in ("", instance.reply) else None)

    def _write(self, seed: Seed) -> Instance:
        """The model's question, lists and gold answer."""
        found = [self._extract(chunk) for chunk in seed.chunks]
        triples = [triple for reply in found for triple in reply.triples]
        asked = self.model.invoke(prompts.question_prompt(seed.chunks, triples, seed.answerable))
        question, lists = _question(asked.text), parse_reply(asked)
        known = [entity for entity in lists.known_entities if _in_any(entity, seed.chunks)][:MOST_ENTITIES]
        unknown = [] if seed.answerable else _truly_unknown(lists.unknown_entities, seed.chunks)
        gold = parse_reply(
            self.model.invoke(prompts.answer_prompt(seed.chunks, question, known, unknown, seed.answerable))
        )
        if gold.cut_off or not (answer := " ".join(without_markers(gold.answer).split())):
            raise DroppedError(UNREADABLE)
        # The answer may bring in entities that the question did not name.
        known += [entity for reply in found for entity in reply.known_entities if occurs(entity, answer)]
        return _instance(seed, question, known, unknown, answer)

    def _check(self, instance: Instance) -> Instance:
        """The instance with markers on its answer, if that answer is sound."""
        answer, answerable = instance.answer, instance.answerable
        if not answerable and not any(is_refusal(answer[start:end]) for start, end in split_sentences(answer)):
            raise DroppedError("an unanswerable question was answered")
        report = check(answer, sources=instance.chunks, question=instance.question, settings=self.settings)
        sound = ("verified",) if answerable else ("verified", "no_claims")
        if report["status"] not in sound:
            raise DroppedError("the gold answer is not supported")
        cited = annotate(report, instance.chunks, instance.known_entities, instance.unknown_entities)
        if not re.search(r"\[\d+\]" if answerable else r"\[\?\]", cited):
            raise DroppedError("the gold answer names none of its entities")
        return replace(instance, answer=cited)

    def _extract(self, chunk: str) -> Reply:
        """The entities and triples that are worded as in the chunk."""
        reply = parse_reply(self.model.invoke(prompts.extraction_prompt(chunk)))
        entities = [entity for entity in reply.known_entities if occurs(entity, chunk)][:MOST_ENTITIES]
        triples = [triple for triple in reply.triples if occurs(triple.subject, chunk) and occurs(triple.object, chunk)]
        return Reply(known_entities=entities, triples=triples[:MOST_ENTITIES])


def _from_pair(seed: Seed) -> Instance:
    """The given answer is the gold one, and rules find the lists."""
    question = seed.question or ""
    if seed.answerable:
        unknown, answer = [], " ".join((seed.answer or "").split())
        entities = [answer.strip(" .,;:")] if _in_any(answer.strip(" .,;:"), seed.chunks) else names_in(answer)
    else:
        unknown, entities = _truly_unknown(lacking(question, seed.chunks), seed.chunks), []
        answer = f"The sources do not mention {' or '.join(unknown)}."
    known = [entity for entity in [*names_in(question), *entities] if _in_any(entity, seed.chunks)]
    return replace(_instance(seed, question, known, unknown, answer), labels="rule-labelled, from given answers")


def _instance(seed: Seed, question: str, known: list[str], unknown: list[str], answer: str) -> Instance:
    distinct = list({fold(entity): entity for entity in known}.values())
    return Instance(
        seed.id, seed.document, seed.domain, seed.chunks, question, seed.answerable, distinct, unknown, answer
    )


def _asking(seed: Seed, answerable: bool) -> Seed:
    place = seed.id.removesuffix("?")
    return replace(seed, id=place if answerable else f"{place}?", answerable=answerable)


def _imbalance(instances: Sequence[Instance]) -> tuple[bool, int]:
    """Whether answerable instances are the fewer, and how many the other kind has too many. It may lead by one."""
    lead = sum(1 if instance.answerable else -1 for instance in instances)
    return lead < 0, max(abs(lead) - 1, 0)


def _question(reply: str) -> str:
    if not (found := re.search(r"^\W*(?:Question\W*)?(\w.*\?)", without_thoughts(reply), re.MULTILINE | re.IGNORECASE)):
        raise DroppedError(UNREADABLE)
    return found[1]


def _truly_unknown(entities: list[str], chunks: Sequence[str]) -> list[str]:
    if any(_in_any(entity, chunks) for entity in entities):
        raise DroppedError("an unknown entity is in the chunks")
    if not entities:
        raise DroppedError("an unanswerable question has no unknown entity")
    return entities


def _in_any(entity: str, texts: Sequence[str]) -> bool:
    return any(occurs(entity, text) for text in texts)
