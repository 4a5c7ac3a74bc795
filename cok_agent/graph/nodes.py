"""The six nodes. Each reads the state, calls plain functions and returns what changed."""

from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import Any, Literal

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import RunnableLambda

from cok_agent.errors import InputError
from cok_agent.graph import reports
from cok_agent.graph.calls import Call, Steps, Update, ask
from cok_agent.graph.message import report_message
from cok_agent.graph.release import release
from cok_agent.graph.retrieval import Scope
from cok_agent.graph.sources import as_documents
from cok_agent.graph.state import State, without_history
from cok_agent.graph.strategies import choose_strategy
from cok_agent.graph.streaming import Audience, SentenceStream
from cok_agent.graph.tracing import announce, record
from cok_agent.knowledge import Knowledge, KnowledgeSources
from cok_agent.reasoning import prompts
from cok_agent.reasoning.briefing import Briefer, fact_texts
from cok_agent.reasoning.context import TurnContext, add_up
from cok_agent.reasoning.conversation import Turn, read_turn, search_queries, search_query, standing_alone
from cok_agent.reasoning.drafts import read_draft
from cok_agent.reasoning.outcome import plain_report
from cok_agent.reasoning.parser import parse_reply
from cok_agent.reasoning.rethinking import new_advice
from cok_agent.reasoning.voting import sampling
from cok_agent.report import Report, Triple
from cok_agent.settings import Settings

Schema = type | dict[str, Any]

_TURNS_AT_ONCE = 128  # A turn that fails never reaches `cite` to be dropped.
_STEPS_TO_RETHINK = 6  # Four nodes for the round, `cite`, and the step that ends the run.


class Nodes:
    """Holds the model, sources and settings, since a sub-graph cannot rely on its parent's context."""

    def __init__(
        self,
        model: BaseChatModel,
        retriever: RetrieverLike | None,
        knowledge: KnowledgeSources,
        settings: Settings,
        response_format: Schema | None,
        report_key: str | None,
        feedback: bool,
    ) -> None:
        self.model, self.retriever, self.settings = model, retriever, settings
        self.report_key, self.feedback = report_key, feedback
        self.voter = sampling(model) if settings.votes > 1 else model
        self.briefer, self.strategy = Briefer(model, settings), choose_strategy(settings)
        # A vote or a refusal can still turn down a sentence that has passed.
        self.streams = self.strategy.streams and settings.votes == 1 and settings.on_unsupported != "refuse"
        try:
            self.formatter = response_format and model.with_structured_output(response_format, include_raw=True)
        except NotImplementedError:
            raise InputError("response_format needs a chat model that has structured output or calls tools.") from None
        self.new_knowledge = partial(Knowledge, knowledge, settings.embedder)
        self.new_knowledge()  # Refuses what is no knowledge source now, and not at the first question.
        self._contexts: dict[str, TurnContext] = {}
        self._lock = Lock()

    def retrieve(self, state: State) -> Steps:
        turn, scope = read_turn(state.get("messages"), self.briefer.words), Scope(self.settings)
        # A checkpointer carries the last turn's keys over.
        fresh: Update = {key: [] for key in ("chunks", "advice", "chains", "drafts", "warnings")}
        fresh |= {"sent": None, "usage": None, **without_history(state["messages"])}
        if turn["kind"] == "small_talk":
            return {**fresh, "turn": turn}
        chunks, knowledge = as_documents(state.get("documents")), self.new_knowledge()
        if turn["kind"] == "follow_up":
            prompt = prompts.rewrite_prompt(turn["question"], turn["conversation"])
            [rewrite] = yield [ask(self.model, prompt, "rewrite")]
            turn, fresh["usage"] = standing_alone(turn, rewrite), rewrite.usage_metadata

        def look_up_facts(query: str) -> list[list[str]]:
            return [list(fact.triple) for fact in knowledge.facts_for(query, self.settings.facts)]

        look_ups = []
        if knowledge and self.settings.facts:
            look_ups.append(Call(RunnableLambda(look_up_facts), search_query(turn)))
        if self.retriever is not None and self.settings.chunks:
            retrieved, warnings, facts = yield from scope.gather(self.retriever, search_queries(turn), look_ups)
        else:
            retrieved, warnings, facts = [], [], (yield look_ups)
        chunks += retrieved
        brief = self.briefer.brief(turn, facts[0] if facts else [], self._open(turn, chunks, knowledge))
        announce("retrieved", question=turn["question"], documents=len(chunks), facts=fact_texts(brief))
        return {**fresh, "turn": turn, "chunks": chunks, "brief": brief, "warnings": [*warnings, *knowledge.warnings]}

    def generate(self, state: State) -> Steps:
        turn, number = state["turn"], len(state["drafts"]) + 1
        if turn["kind"] == "small_talk":
            [reply] = yield [ask(self.model, prompts.small_talk_prompt(turn["request"], turn["system"]), "greet")]
            return {"drafts": [read_draft(reply, [], number)], "usage": add_up(state.get("usage"), [reply])}
        if turn["kind"] == "overview":
            overview = reports.overview(state["chunks"], bool(self.new_knowledge()))
            return {"drafts": [read_draft(AIMessage(overview), [], number)]}
        announce("drafting", round=number)
        context, audience, sent = self._context(state), Audience.present(), state.get("sent")
        prompt = self.briefer.prompt(turn, state["brief"], state["advice"], sent["answer"] if sent else "")
        may_open = partial(reports.bears_on_question, context=context)
        stream = SentenceStream(audience, turn["id"], lambda: context, _answer_in, may_open, sent)
        readers = [stream] if audience and self.streams else []
        calls = [
            ask(self.voter, prompt, "chain_of_knowledge", readers, cok_round=number, cok_vote=vote)
            for vote in range(self.settings.votes)
        ]
        replies = yield calls
        shown, sent = [Triple(*fact) for fact in state["brief"]["facts"]], stream.sent
        chains = [read_draft(reply, shown, number, sent["answer"] if sent else "") for reply in replies]
        return {"chains": chains, "sent": sent, "usage": add_up(state.get("usage"), replies)}

    def verify_faithfulness(self, state: State) -> Update:
        score = partial(self.strategy.faithfulness, context=self._context(state))
        return {"chains": [{**chain, "faithfulness": score(chain)} for chain in state["chains"]]}

    def verify_factuality(self, state: State) -> Update:
        context = self._context(state)
        chains = [self.strategy.with_factuality(chain, context) for chain in state["chains"]]
        return {"chains": chains, "warnings": _merged(state["warnings"], context.knowledge.warnings)}

    def decide(self, state: State) -> Update:
        if state["turn"]["kind"] in ("small_talk", "overview"):
            return {}
        strategy, context = self.strategy, self._context(state)
        draft = strategy.elect([strategy.review(chain, context) for chain in state["chains"]], context.question)
        accepted, triples = strategy.accepts(draft), reports.round_of(draft, [])["triples"]
        if self.settings.on_unsupported != "mark":
            triples = [triple for triple in triples if triple["verdict"] == "supported"]
        announce("verified", round=draft["round"], triples=triples, reliability=draft["reliability"], accepted=accepted)

        advice = list(state["advice"])
        has_room = draft["round"] < self.settings.rounds and state["remaining_steps"] >= _STEPS_TO_RETHINK
        may_mend = has_room and not accepted and not draft.get("declined")
        if may_mend and (new := new_advice(strategy.remedies(draft, context), advice)):
            announce("injected", round=draft["round"] + 1, facts=new["facts"])
            advice.append(new)
        warnings = _merged(state["warnings"], context.knowledge.warnings)
        return {"drafts": [*state["drafts"], draft], "chains": [], "advice": advice, "warnings": warnings}

    def cite(self, state: State) -> Steps:
        turn, context, sent, usage = state["turn"], self._context(state), state.get("sent"), state.get("usage")
        report = self._report(state, context)
        record(report, feedback=self.feedback)
        report = release(report, context, sent)
        update: Update = {"structured_response": None} if self.formatter else {}
        if self.formatter and report["status"] in ("verified", "partial"):
            sources = [*state["brief"]["passages"], *fact_texts(state["brief"])]
            prompt = prompts.format_prompt(turn["request"], report["answer"], sources)
            [reply] = yield [ask(self.formatter, prompt, "format")]
            update["structured_response"], report = reports.with_fields(report, reply["parsed"], context)
            usage = add_up(usage, [reply["raw"]])
        with self._lock:
            self._contexts.pop(turn["id"], None)
        message = report_message(report, turn["id"], context.total_usage(usage), question=turn["question"])
        Audience.present().finish(message, report, sent)
        # The last checkpoint keeps the message, and none of the work behind it.
        update |= {"messages": [message], "chunks": [], "drafts": [], "sent": None}
        return {**update, self.report_key: report} if self.report_key else update

    def _report(self, state: State, context: TurnContext) -> Report:
        drafts, sent = state["drafts"], state.get("sent")
        if state["turn"]["kind"] == "small_talk":
            return reports.small_talk(drafts[0]["answer"], self.settings)
        if state["turn"]["kind"] == "overview":
            return plain_report(drafts[0]["answer"])
        fitting = [draft for draft in drafts if not sent or draft["answer"].startswith(sent["answer"])]
        best = self.strategy.best(fitting)
        if self.briefer.is_small and self.settings.sources_only:
            best = reports.without_echoes(reports.without_padding(best, context), context)
        report = self.strategy.report(best, context, is_begun=bool(sent))
        injected = [fact_texts(state["brief"]), *(advice["facts"] for advice in state["advice"])]
        return {
            **report,
            "rounds": len(drafts),
            "history": [reports.round_of(draft, facts) for draft, facts in zip(drafts, injected, strict=True)],
            "warnings": _merged(state["warnings"], report["warnings"]),
        }

    def _context(self, state: State) -> TurnContext:
        """The turn's context. A run that resumes in another process starts a new one."""
        turn = state["turn"]
        return self._contexts.get(turn["id"]) or self._open(turn, state["chunks"], self.new_knowledge())

    def _open(self, turn: Turn, chunks: Sequence[Document], knowledge: Knowledge) -> TurnContext:
        context = TurnContext(turn["question"], chunks, knowledge, self.settings, turn["system"])
        with self._lock:
            self._contexts[turn["id"]] = context
            if len(self._contexts) > _TURNS_AT_ONCE:
                del self._contexts[next(iter(self._contexts))]
        return context


def route(state: State) -> Literal["generate", "cite"]:
    """Go back if `decide` has found something to tell the next round."""
    return "generate" if len(state["advice"]) == len(state["drafts"]) else "cite"


def _answer_in(reply: str) -> str:
    return parse_reply(reply).answer


def _merged(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*earlier, *later]))
