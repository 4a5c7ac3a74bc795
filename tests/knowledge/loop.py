from cok_agent import Settings, check, create_cok_graph
from tests.scripted import reply, scripted


def verdict(sources, triple, question=""):
    """Of a triple written as "subject | relation | object", by the whole check."""
    return check("", question=question, triples=[triple.split(" | ")], knowledge=sources)["triples"][0]["verdict"]


def correct(source, question, sentence, triple, wrong, right):
    """Take a false draft through the graph, with a model that changes its mind only when it is shown the fact."""

    def answer(prompt):
        value = right if right in prompt else wrong
        return reply(sentence.format(value), triple.format(value))

    graph = create_cok_graph(scripted(answer), knowledge=[source], settings=Settings(facts=0))
    report = graph.invoke({"messages": [("user", question)]})["report"]
    assert [turn["answer"] for turn in report["history"]] == [sentence.format(wrong), sentence.format(right)]
    assert report["status"] == "verified"
    assert f"{right} [1]" in report["text"] or report["text"].endswith("[1].")
    return report["references"][0]
