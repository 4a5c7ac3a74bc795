"""The six nodes. Each reads the state, calls plain functions and returns what changed."""

from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import Literal

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import RunnableLambda

from cok_agent.graph import reports
from cok_agent.graph.calls import Call, Meanwhile, Steps, Update, ask
from cok_agent.graph.message import report_message
from cok_agent.graph.sources import as_documents
from cok_agent.graph.state import State
from cok_agent.graph.tracing import announce, record
from cok_agent.knowledge import Knowledge, KnowledgeSources
from cok_agent.reasoning import prompts
from cok_agent.reasoning.briefing import Briefer, fact_texts
from cok_agent.reasoning.conversation import Turn, read_turn, search_query, standing_alone
from cok_agent.reasoning.coverage import read_ahead
from cok_agent.reasoning.drafts import faithfulness_of, read_draft, with_factuality
from cok_agent.reasoning.inquiry import Inquiry
from cok_agent.reasoning.outcome import withhold
from cok_agent.reasoning.rethinking import advise, best_draft, elect, is_accepted
from cok_agent.reasoning.voting import sampling
from cok_agent.report import Report, Triple
from cok_agent.settings import Settings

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
        report_key: str | None,
        feedback: bool,
    ) -> None:
        self.model, self.retriever, self.settings = model, retriever, settings
        self.report_key, self.feedback = report_key, feedback
        self.voter = sampling(model) if settings.votes > 1 else model
        self.briefer = Briefer(model, settings)
        self.new_knowledge = partial(Knowledge, knowledge, settings.embedder, settings.entailer)
        self.new_knowledge()  # Refuses what is no knowledge source now, and not at the first question.
        self._inquiries: dict[str, Inquiry] = {}
        self._lock = Lock()

    def retrieve(self, state: State) -> Steps:
        turn = read_turn(state.get("messages"), self.briefer.words)
        # A checkpointer carries the last turn's keys over.
        fresh: Update = {key: [] for key in ("chunks", "advice", "chains", "drafts", "warnings")}
        if turn["kind"] == "small_talk":
            return {**fresh, "turn": turn}
        chunks, knowledge = as_documents(state.get("documents")), self.new_knowledge()
        if turn["kind"] == "follow_up":
            prompt = prompts.rewrite_prompt(turn["request"], turn["conversation"])
            [rewrite] = yield [ask(self.model, prompt, "rewrite")]
            turn = standing_alone(turn, rewrite)

        def look_up_facts(query: str) -> list[list[str]]:
            return [list(fact.triple) for fact in knowledge.facts_for(query, self.settings.facts)]

        searches = {
            "chunks": self.retriever if self.settings.chunks else None,
            "facts": RunnableLambda(look_up_facts) if knowledge and self.settings.facts else None,
        }
        calls = {key: Call(search, search_query(turn), {}) for key, search in searches.items() if search is not None}
        found = dict(zip(calls, (yield list(calls.values())), strict=True))
        chunks += as_documents(found.get("chunks"))[: self.settings.chunks]
        brief = self.briefer.brief(turn, found.get("facts", []), self._open(turn, chunks, knowledge))
        announce("retrieved", question=turn["question"], documents=len(chunks), facts=fact_texts(brief))
        return {**fresh, "turn": turn, "chunks": chunks, "brief": brief, "warnings": list(knowledge.warnings)}

    def generate(self, state: State) -> Steps:
        turn, number = state["turn"], len(state["drafts"]) + 1
        if turn["kind"] == "small_talk":
            [reply] = yield [ask(self.model, prompts.small_talk_prompt(turn["request"], turn["system"]), "greet")]
            return {"drafts": [read_draft(reply, [], number)]}
        announce("drafting", round=number)
        prompt, votes = self.briefer.prompt(turn, state["brief"], state["advice"]), range(self.settings.votes)
        calls = [ask(self.voter, prompt, "chain_of_knowledge", cok_round=number, cok_vote=vote) for vote in votes]
        _, *replies = yield [Meanwhile(partial(read_ahead, self._inquiry(state))), *calls]
        shown = [Triple(*fact) for fact in state["brief"]["facts"]]
        return {"chains": [read_draft(reply, shown, number) for reply in replies]}

    def verify_faithfulness(self, state: State) -> Update:
        inquiry = self._inquiry(state)
        return {"chains": [{**chain, "faithfulness": faithfulness_of(chain, inquiry)} for chain in state["chains"]]}

    def verify_factuality(self, state: State) -> Update:
        inquiry = self._inquiry(state)
        chains = [with_factuality(chain, inquiry) for chain in state["chains"]]
        return {"chains": chains, "warnings": _merged(state["warnings"], inquiry.knowledge.warnings)}

    def decide(self, state: State) -> Update:
        if state["turn"]["kind"] == "small_talk":
            return {}
        settings, inquiry, chains = self.settings, self._inquiry(state), state["chains"]
        if settings.verification == "support":
            chains = [reports.review(chain, inquiry) for chain in chains]
        draft = elect(chains, inquiry.question, settings)
        accepted, triples = is_accepted(draft, settings), reports.round_of(draft, [])["triples"]
        if settings.on_unsupported == "refuse":
            triples = [triple for triple in triples if triple["verdict"] == "supported"]
        announce("verified", round=draft["round"], triples=triples, reliability=draft["reliability"], accepted=accepted)

        advice = list(state["advice"])
        has_room = draft["round"] < settings.rounds and state["remaining_steps"] >= _STEPS_TO_RETHINK
        if has_room and not accepted and (new := advise(draft, advice, inquiry)):
            announce("injected", round=draft["round"] + 1, facts=new["facts"])
            advice.append(new)
        warnings = _merged(state["warnings"], inquiry.knowledge.warnings)
        return {"drafts": [*state["drafts"], draft], "chains": [], "advice": advice, "warnings": warnings}

    def cite(self, state: State) -> Update:
        turn = state["turn"]
        is_small_talk = turn["kind"] == "small_talk"
        report = (
            reports.small_talk(state["drafts"][0]["answer"], self.settings) if is_small_talk else self._report(state)
        )
        with self._lock:
            self._inquiries.pop(turn["id"], None)
        record(report, feedback=self.feedback)
        if self.settings.on_unsupported == "refuse":
            report = withhold(report)
        update: Update = {"messages": [report_message(report, turn["question"])]}
        return {**update, self.report_key: report} if self.report_key else update

    def _report(self, state: State) -> Report:
        drafts = state["drafts"]
        report = reports.conclude(best_draft(drafts, self.settings), self._inquiry(state))
        injected = [fact_texts(state["brief"]), *(advice["facts"] for advice in state["advice"])]
        return {
            **report,
            "rounds": len(drafts),
            "history": [reports.round_of(draft, facts) for draft, facts in zip(drafts, injected, strict=True)],
            "warnings": _merged(state["warnings"], report["warnings"]),
        }

    def _inquiry(self, state: State) -> Inquiry:
        """The turn's inquiry. A run that resumes in another process starts a new one."""
        turn = state["turn"]
        return self._inquiries.get(turn["id"]) or self._open(turn, state["chunks"], self.new_knowledge())

    def _open(self, turn: Turn, chunks: Sequence[Document], knowledge: Knowledge) -> Inquiry:
        inquiry = Inquiry(turn["question"], chunks, knowledge, self.settings)
        with self._lock:
            self._inquiries[turn["id"]] = inquiry
            if len(self._inquiries) > _TURNS_AT_ONCE:
                del self._inquiries[next(iter(self._inquiries))]
        return inquiry


def route(state: State) -> Literal["generate", "cite"]:
    """Go back if `decide` has found something to tell the next round."""
    return "generate" if len(state["advice"]) == len(state["drafts"]) else "cite"


def _merged(earlier: Sequence[str], later: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*earlier, *later]))
