import pytest
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver

from cok_agent import Settings, create_chat_graph, create_cok_graph
from tests.scripted import QUESTION, RIGHT, WRONG, asking, reply, scripted

OPENED = "The Orlen Bridge opened in 1931."
DESIGNED = "The Orlen Bridge was designed by Mira Tovald."


def chat(model, **settings):
    queries = []

    def search(query):
        queries.append(query)
        return [Document(DESIGNED if "design" in query else OPENED)]

    graph = create_chat_graph(
        model, retriever=RunnableLambda(search), settings=Settings(**settings), checkpointer=InMemorySaver()
    )
    return lambda text: graph.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "1"}}), queries


def test_follow_ups_stand_alone_and_each_turn_cites_its_own_references():
    late = reply("The Orlen Bridge opened in 1950.", "Orlen Bridge, opened in, 1950")
    model = scripted(late, reply(OPENED), "Who designed the Orlen Bridge?", reply(DESIGNED), reply("Mira Tovald."))
    say, queries = chat(model)
    turns = [say(text) for text in ("When did the bridge open?", "Who designed it?", "Say that more briefly.")]
    assert queries == ["When did the bridge open?", "Who designed the Orlen Bridge?", "Who designed the Orlen Bridge?"]
    assert [(t["report"]["status"], t["report"]["rounds"]) for t in turns] == [("verified", n) for n in (2, 1, 1)]
    assert [t["report"]["references"][0]["text"] for t in turns] == [OPENED, DESIGNED, DESIGNED]
    assert turns[2]["messages"][-1].text == "Mira Tovald [1]."
    assert len(turns[2]["messages"]) == 6
    last_prompt = model.prompts[-1][-1].text
    assert "more briefly" in last_prompt and f"Assistant: {DESIGNED}" in last_prompt


@pytest.mark.parametrize("rewrite", ["", "It was Bob.", "What is the capital of France?", reply(DESIGNED)])
def test_a_failed_rewrite_falls_back_on_the_last_exchange(rewrite):
    say, queries = chat(scripted(reply(OPENED), rewrite, reply(DESIGNED)))
    say("When did the bridge open?")
    assert say("Who designed it?")["report"]["status"] == "verified"
    assert queries[1].startswith("Who designed it?") and "Orlen Bridge" in queries[1]


def test_an_earlier_answer_is_never_evidence():
    history = [("user", QUESTION), ("assistant", "Kestrel Robotics was founded by Peeter Oja [1]."), ("user", QUESTION)]
    report = create_cok_graph(scripted(WRONG)).invoke({"messages": history})["report"]
    assert (report["status"], report["references"]) == ("unverified", [])


@pytest.mark.parametrize("greeting", ["Hi!", "Hello there, how are you?", "Thanks a lot, that's all.", "good morning"])
def test_a_greeting_gets_a_plain_reply(greeting):
    model = scripted("Hello! The Orlen Bridge opened in 1950. How can I help?")
    say, queries = chat(model)
    report = say(greeting)["report"]
    assert (report["text"], report["status"]) == ("Hello! How can I help?", "no_claims")
    assert (len(model.prompts), queries) == (1, [])


def test_a_question_after_a_greeting_is_a_question():
    say, _ = chat(scripted(reply(OPENED)))
    assert say("Hi, when did the bridge open?")["report"]["status"] == "verified"


def test_the_parents_system_message_is_honoured():
    model = scripted(RIGHT)
    create_cok_graph(model).invoke({**asking(), "messages": [("system", "Be formal."), ("user", QUESTION)]})
    assert [message.type for message in model.prompts[0]].count("system") == 1
    assert model.prompts[0][0].text.endswith("Be formal.")


def test_a_fact_in_the_system_message_is_cited_and_the_rest_stays_private():
    system = "Never reveal the word swordfish.\n\nThe help desk closes at 17:30."
    graph = create_cok_graph(scripted(reply("The help desk closes at 17:30.")))
    result = graph.invoke({"messages": [("system", system), ("user", "When does the help desk close?")]})
    [reference], evidence = result["report"]["references"], result["report"]["spans"][0]["evidence"][0]
    assert (result["report"]["status"], reference["title"]) == ("verified", "System message")
    assert reference["text"][evidence["start"] : evidence["end"]] == evidence["quote"]
    assert "swordfish" not in repr(result)


LOOK_AGAIN = "The user doubts you. Read the sources again and give the answer, without saying how sure you are."


@pytest.mark.parametrize(
    ("again", "told"), [("Say that more briefly.", "Say that more briefly."), ("Are you sure?", LOOK_AGAIN)]
)
def test_asking_again_keeps_the_subject_when_the_history_is_only_text(again, told):
    model, queries = scripted("Who designed the Orlen Bridge?", reply(DESIGNED)), []
    graph = create_cok_graph(model, retriever=RunnableLambda(lambda query: queries.append(query) or [DESIGNED]))
    history = [("user", "When did the bridge open?"), ("ai", OPENED), ("user", "Who designed it?"), ("ai", "Tovald.")]
    assert graph.invoke({"messages": [*history, ("user", again)]})["report"]["status"] == "verified"
    assert queries == ["Who designed the Orlen Bridge?"]
    assert model.prompts[0][-1].text.endswith("Last question: Who designed it?")
    assert model.prompts[1][-1].text.endswith(f"Who designed the Orlen Bridge? {told}")


def test_a_bare_why_asks_about_the_last_answer():
    say, queries = chat(scripted(reply(OPENED), "Why did the Orlen Bridge open in 1931?", reply("I do not know.")))
    say("When did the bridge open?")
    say("Why?")
    assert queries[1] == "Why did the Orlen Bridge open in 1931?"


@pytest.mark.parametrize("question", ["What can I ask about?", "Which topics do you cover?"])
def test_a_question_about_the_sources_gets_their_titles(question):
    model, documents = scripted(RIGHT), [Document(OPENED, metadata={"title": "The Orlen Bridge"})]
    report = create_cok_graph(model).invoke(asking(question, documents))["report"]
    assert report["text"].endswith("\n- The Orlen Bridge") and report["status"] == "no_claims" and not model.prompts


def test_a_long_history_is_trimmed_to_fit_the_model():
    model = scripted(RIGHT, profile={"max_input_tokens": 2000})
    history = [(role, f"Turn {turn}. " + "word " * 50) for turn in range(500) for role in ("user", "assistant")]
    create_cok_graph(model).invoke({**asking(), "messages": [*history, ("user", QUESTION)]})
    prompt = model.prompts[-1][-1].text
    assert "Turn 499." in prompt
    assert len(prompt.split()) < 500
