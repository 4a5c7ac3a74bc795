import pytest

from cok_agent.language.answers import as_statement, frame_answer
from cok_agent.language.sentences import split_sentences
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import tokenize


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


def test_abbreviations_and_decimals_end_no_sentence():
    text = "Dr. J. Osei paid $2.5 million, e.g. in cash, in the U.S. It was May."
    assert sentences(text) == ["Dr. J. Osei paid $2.5 million, e.g. in cash, in the U.S.", "It was May."]


def test_a_dotted_name_ends_no_sentence_but_a_lost_space_does():
    text = "Use `dovo.Client or so` and dovo.Session(). It is quick.Then stop."
    assert sentences(text) == ["Use `dovo.Client or so` and dovo.Session().", "It is quick.", "Then stop."]
    assert len(sentences("What must a subclass of dovo.Auth implement?")) == 1


def test_a_wrapped_line_goes_on_and_a_list_item_does_not():
    wrapped = "The harbour at Lysne handles most of the timber that\nleaves the region."
    assert sentences(f"{wrapped}\nTimber\nIron") == [wrapped, "Timber", "Iron"]


@pytest.mark.parametrize(
    ("question", "answer", "statement"),
    [
        ("Who founded Lysne?", "Osei", "Osei founded Lysne"),
        ("Where is Lysne Timber based?", "Vell", "Lysne Timber is based in Vell"),
        ("Which rivers feed the lake?", "Aar and Vell", "Aar and Vell feed the lake"),
        ("How long is the quay?", "90 m", "the quay is 90 m long"),
        ("What is Lysne named after?", "A river", "Lysne is named after A river"),
        ("Lysne was founded by whom?", "Osei", "Lysne was founded by Osei"),
    ],
)
def test_a_short_answer_becomes_a_statement(question, answer, statement):
    before, after = frame_answer(question, answer)
    assert before + answer + after == statement


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Will the firm pay for lunch?", "the firm will pay for lunch"),
        ("Can the weekly report be exported?", "the weekly report can be exported"),
        ("Must visitors wear badges?", "visitors must wear badges"),
        ("Can Osei sign a lease?", "Osei can sign a lease"),
    ],
)
def test_a_modal_goes_back_before_its_verb(question, statement):
    assert as_statement(question) == statement


@pytest.mark.parametrize(("text", "verb"), [("If you lose it, fill in a form", 2), ("Free for you staff only", None)])
def test_a_pronoun_that_opens_a_clause_is_followed_by_its_verb(text, verb):
    assert find_verb(tokenize(text)) == verb


def test_only_a_closed_question_proposes_a_statement():
    assert as_statement("Is Lysne Timber a mill?") == "Lysne Timber is a mill"
    assert as_statement("What is Lysne Timber?") is None


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Can I bring my dog?", "you can bring your dog"),
        ("am i insured abroad", "you are insured abroad"),
        ("Is there a lift in the hall?", "there is a lift in the hall"),
        ("I'm new, so do I get a desk?", "if you are new, you get a desk"),
        ("If my train is late, can I claim?", "If your train is late, you can claim"),
        ("Was Haakon I a king?", "Haakon I was a king"),
    ],
)
def test_a_proposal_calls_the_asker_you(question, statement):
    assert as_statement(question) == statement
