"""The six nodes. Each reads the state, calls plain functions and returns what changed."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from langchain_core.language_models import BaseChatModel
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import RunnableLambda

from cok_agent.graph import reports
from cok_agent.graph.calls import Call, Steps, Update, ask
from cok_agent.graph.message import report_message
from cok_agent.graph.sources import as_documents
from cok_agent.graph.state import State
from cok_agent.graph.tracing import announce, record
from cok_agent.knowledge import Knowledge, KnowledgeSource
from cok_agent.reasoning import prompts
from cok_agent.reasoning.briefing import Briefer, fact_texts
from cok_agent.reasoning.conversation import read_turn, search_query, standing_alone
from cok_agent.reasoning.drafts import Draft, checked_triples, faithfulness_of, read_draft
from cok_agent.reasoning.outcome import withhold
from cok_agent.reasoning.rethinking import advise, best_draft, elect, is_accepted
from cok_agent.reasoning.voting import sampling
from cok_agent.report import Report, Triple
from cok_agent.settings import Settings
from cok_agent.verification.factuality import score_factuality, score_reliability

_TURNS_AT_ONCE = 256
_STEPS_TO_RETHINK = 6  # Four nodes for the round, `cite`, and the step that ends the run.


class Nodes:
    """Holds the model, sources and settings, since a sub-graph cannot rely on its parent's context."""

    def __init__(
        self,
        model: BaseChatModel,
        retriever: RetrieverLike | None,
        sources: Sequence[KnowledgeSource],
        settings: Settings,
        report_key: str | None,
        feedback: bool,
    ) -> None:
        self.model, self.retriever, self.settings = model, retriever, settings
        self.report_key, self.feedback = report_key, feedback
        self.voter = sampling(model) if settings.votes > 1 else model
        self.briefer = Briefer(model, settings)
        # A turn's view remembers its look-ups and which source is down. It cannot be checkpointed, so it stays here.
        self.view_for = lru_cache(_TURNS_AT_ONCE)(lambda turn_id: Knowledge(sources, settings.embedder))

    def retrieve(self, state: State) -> Steps:
        turn = read_turn(state.get("messages"), self.briefer.words)
        # A checkpointer carries the last turn's keys over.
        fresh: Update = {key: [] for key in ("chunks", "advice", "chains", "drafts", "warnings")}
        if turn["kind"] == "small_talk":
            return {**fresh, "turn": turn}
        chunks = as_documents(state.get("documents"))
        if turn["kind"] == "follow_up":
            [rewrite] = yield [
                ask(self.model, prompts.rewrite_prompt(turn["request"], turn["conversation"]), "rewrite")
            ]
            turn = standing_alone(turn, rewrite)
        query, knowledge = search_query(turn), self.view_for(turn["id"])

        def look_up_facts(query: str) -> list[list[str]]:
            return [list(fact.triple) for fact in knowledge.facts_for(query, self.settings.facts)]

        searches = {
            "chunks": self.retriever if self.settings.chunks else None,
            "facts": RunnableLambda(look_up_facts) if knowledge and self.settings.facts else None,
        }
        calls = {key: Call(search, query, {}) for key, search in searches.items() if search is not None}
        found = dict(zip(calls, (yield list(calls.values())), strict=True))
        chunks += as_documents(found.get("chunks"))[: self.settings.chunks]
        brief = self.briefer.brief(turn, chunks, found.get("facts", []), knowledge)
        announce("retrieved", question=turn["question"], documents=len(chunks), facts=fact_texts(brief))
        return {**fresh, "turn": turn, "chunks": chunks, "brief": brief, "warnings": list(knowledge.warnings)}

    def generate(self, state: State) -> Steps:
        turn, number = state["turn"], len(state["drafts"]) + 1
        if turn["kind"] == "small_talk":
            replies = yield [ask(self.model, prompts.small_talk_prompt(turn["request"], turn["system"]), "greet")]
            return {"chains": [read_draft(replies[0], [], number)]}
        announce("drafting", round=number)
        prompt = self.briefer.prompt(turn, state["brief"], state["advice"])
        votes = range(self.settings.votes)
        replies = yield [ask(self.voter, prompt, "chain_of_knowledge", cok_round=number, cok_vote=v) for v in votes]
        shown = [Triple(*fact) for fact in state["brief"]["facts"]]
        return {"chains": [read_draft(reply, shown, number) for reply in replies]}

    def verify_faithfulness(self, state: State) -> Update:
        question = state["turn"]["question"]
        return {"chains": [{**d, "faithfulness": faithfulness_of(d, question, self.settings)} for d in state["chains"]]}

    def verify_factuality(self, state: State) -> Update:
        knowledge, question = self.view_for(state["turn"]["id"]), state["turn"]["question"]

        def verified(draft: Draft) -> Draft:
            checked = checked_triples(draft, state["chunks"], knowledge, question, self.settings)
            factuality = None if self.settings.verification == "off" else score_factuality(checked)
            reliability = score_reliability(draft["faithfulness"], factuality, self.settings.gamma)
            return {**draft, "checked": checked, "reliability": reliability}

        return {"chains": list(map(verified, state["chains"])), "warnings": _warnings(state, knowledge)}

    def decide(self, state: State) -> Update:
        if state["turn"]["kind"] == "small_talk":
            return {"drafts": state["chains"]}
        settings, knowledge, chunks = self.settings, self.view_for(state["turn"]["id"]), state["chunks"]
        question, chains = state["turn"]["question"], state["chains"]
        if settings.verification == "support":
            chains = [reports.review(chain, question, chunks, knowledge, settings) for chain in chains]
        draft = elect(chains, question, settings)
        accepted = is_accepted(draft, settings)
        triples = reports.round_of(draft, [])["triples"]
        if settings.on_unsupported == "refuse":
            triples = [triple for triple in triples if triple["verdict"] == "supported"]
        announce("verified", round=draft["round"], triples=triples, reliability=draft["reliability"], accepted=accepted)

        advice = list(state["advice"])
        may_rethink = (
            not accepted and draft["round"] < settings.rounds and state["remaining_steps"] >= _STEPS_TO_RETHINK
        )
        if may_rethink and (new := advise(draft, advice, chunks, knowledge, settings)):
            announce("injected", round=draft["round"] + 1, facts=new["facts"])
            advice.append(new)
        drafts = [*state["drafts"], draft]
        return {"drafts": drafts, "chains": [], "advice": advice, "warnings": _warnings(state, knowledge)}

    def cite(self, state: State) -> Update:
        turn, drafts = state["turn"], state["drafts"]
        if turn["kind"] == "small_talk":
            report = reports.small_talk(drafts[0]["answer"], self.settings)
        else:
            report = self._report(state)
        record(report, feedback=self.feedback)
        if self.settings.on_unsupported == "refuse":
            report = withhold(report)
        update: Update = {"messages": [report_message(report, turn["question"])]}
        return {**update, self.report_key: report} if self.report_key else update

    def _report(self, state: State) -> Report:
        drafts, question = state["drafts"], state["turn"]["question"]
        best = best_draft(drafts, self.settings)
        report = reports.conclude(best, question, state["chunks"], self.view_for(state["turn"]["id"]), self.settings)
        injected = [fact_texts(state["brief"]), *(advice["facts"] for advice in state["advice"])]
        return {
            **report,
            "rounds": len(drafts),
            "history": [reports.round_of(draft, facts) for draft, facts in zip(drafts, injected, strict=True)],
            "warnings": list(dict.fromkeys([*state["warnings"], *report["warnings"]])),
        }


def route(state: State) -> Literal["generate", "cite"]:
    """Go back if `decide` has found something to tell the next round."""
    return "generate" if len(state["advice"]) == len(state["drafts"]) else "cite"


def _warnings(state: State, knowledge: Knowledge) -> list[str]:
    return list(dict.fromkeys([*state["warnings"], *knowledge.warnings]))
