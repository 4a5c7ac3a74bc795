"""Tools with which an agent checks a claim and looks up facts."""

from langchain_core.documents import Document
from langchain_core.retrievers import RetrieverLike
from langchain_core.tools import BaseTool, tool

from cok_agent.checking import check
from cok_agent.citation import display
from cok_agent.errors import InputError
from cok_agent.graph.retrieval import Scope
from cok_agent.knowledge import Knowledge, KnowledgeSources
from cok_agent.report import Report, doubted_spans
from cok_agent.settings import Settings, or_default
from cok_agent.verification.wording import triple_sentence

TOOL_NAMES = ("check_claim", "look_up_facts")

_MOST_FACTS = 12


def create_tools(
    *,
    retriever: RetrieverLike | None = None,
    knowledge: KnowledgeSources = None,
    settings: Settings | None = None,
) -> list[BaseTool]:
    """`check_claim`, and with any knowledge also `look_up_facts`. Each result's artifact is its evidence."""
    has_knowledge = bool(Knowledge(knowledge))
    if retriever is None and not has_knowledge:
        raise InputError("The tools need a source: pass retriever= or knowledge=.")
    chosen = or_default(settings)

    @tool(response_format="content_and_artifact")
    def check_claim(claim: str) -> tuple[str, list[Document]]:
        """Check whether the sources state a claim. Give one or more whole sentences, with names for pronouns."""
        chunks, warnings = _search(retriever, claim, chosen)
        report = check(claim, chunks, knowledge=knowledge, settings=chosen)
        doubts, evidence = doubted_spans(report), _quotes(report)
        lines = [display.summary(report)]
        lines += [f'"{display.claim_of(report, span)}": {display.VERDICTS[span["verdict"]]}' for span in doubts]
        lines += [f"Evidence: {quote.page_content}" for quote in evidence]
        return "\n".join([*lines, *warnings, *report["warnings"]]), evidence

    @tool(response_format="content_and_artifact")
    def look_up_facts(question: str) -> tuple[str, list[Document]]:
        """Look up facts in the knowledge graph. Give a question, or the name of a person, place or thing."""
        view = Knowledge(knowledge, chosen.embedder)
        facts = view.facts_for(question, _MOST_FACTS) or view.facts_about(question, _MOST_FACTS)
        evidence = [Document(triple_sentence(fact.triple), metadata={"title": str(fact.triple)}) for fact in facts]
        lines = [*(one.page_content for one in evidence), *view.warnings]
        return "\n".join(lines) or "The graph holds no fact about this, which does not make it false.", evidence

    return [check_claim, look_up_facts] if has_knowledge else [check_claim]


def _quotes(report: Report) -> list[Document]:
    quotes = []
    for reference, stretches in display.cited(report):
        origin = {key: reference[key] for key in ("title", "url", "page") if reference[key]}
        # The offsets in a chunk's metadata would be wrong for a quote from it.
        kept = {key: value for key, value in reference["metadata"].items() if key not in ("start", "end")}
        quotes += [Document(reference["text"][start:end], metadata=kept | origin) for start, end in stretches]
    return quotes


def _search(retriever: RetrieverLike | None, query: str, settings: Settings) -> tuple[list[Document], list[str]]:
    scope = Scope(settings)
    if retriever is None or not settings.chunks:
        return [], []
    search = scope.search(retriever, query)
    while wider := scope.wider(search, found := search.run({})):
        search = wider
    return scope.chunks(search, found)
