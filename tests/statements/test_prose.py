"""Sentences stay with their headings, questions and speakers, and what is struck or hidden says nothing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cok_agent.statements import read_statements


def texts(text):
    return [one.text for one in read_statements(text)]


@pytest.mark.parametrize(
    "unseen",
    [
        "~~30 days~~",
        "<del>30 days</del>",
        "<S>30 days</S>",
        "<!-- 30\n\ndays -->",
        '<span style="display: none">30 <span>whole</span> days</span>',
        "<b hidden>30 days</b>",
    ],
)
def test_what_is_struck_or_hidden_says_nothing(unseen):
    assert " ".join(texts(f"Notice is {unseen} 60 days.")) == "Notice is 60 days."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is **very** [old](https://example.org/a_(b)).[3]", ["It is very old."]),
        ("Write `~~x~~` or `<del>` in __init__.", ["Write `~~x~~` or `<del>` in __init__."]),
        ("It costs $450¹ for 10⁶ cells on 5 m².", ["It costs $450 for 10⁶ cells on 5 m²."]),
        ("It is $9<sup>99</sup>, 4⁵⁰ € or $450¹².", ["It is $9.99, 4.50 € or $450."]),
        ("Logs\n~~~~\n\nThey are kept. Ask us.", ["Logs", "They are kept.", "Ask us."]),
        ("- Sets the depth. (Default: 5)\n- Sets the width.", ["Sets the depth. (Default: 5)", "Sets the width."]),
        ("Do hats cure colds? No. Rest helps.", ["Do hats cure colds? No.", "Rest helps."]),
        ("## Is it waterproof?\n\nNot at all.", ["Is it waterproof? Not at all."]),
        ("Q: May I park?\nA: Yes.\n\nQ: May I smoke?", ["May I park? Yes."]),
        ("- [x] Audit done\n- [ ] Load test done", ["Audit done: yes.", "Load test done: no."]),
        ("A ✓ means done.\nPaid: ✗", ["A ✓ means done.", "Paid: no"]),
        ("Ann Ek  0:12\nFine. I pay.\n\nBo [0:15]\nI book.", ["Ann Ek: Fine.", "Ann Ek: I pay.", "Bo: I book."]),
        ("user: It broke. See ticket #12 today.", ["user: It broke.", "See ticket #12 today."]),
        ("Run:\n\n    # list\n    ls  -l\n\nDone.", ["    # list\n    ls  -l", "Done."]),
        ("Q. Is it safe?\nA. Yes.", ["Is it safe? Yes."]),
        ("[x] audit [ ] load test", ["audit: yes; load test: no"]),
        ("Smoker: Yes ☐ No ☒", ["Smoker: Yes: no; No: yes"]),
        ('<li><input type="checkbox"> Signed</li>', ["Signed: no."]),
        ("1. Pay.\n2. Ship it. Then wait.", ["1. Pay.", "2. Ship it.", "Then wait."]),
        ("[9:02] Ann: Fine. I will pay.\n**Bo:** I won't.", ["Ann: Fine.", "Ann: I will pay.", "Bo: I won't."]),
        ("Figures are in thousands of dollars. Debt was 2,100 in 2030.", [..., "Debt was $2,100 thousand in 2030."]),
        ("Low bone den -\nsity is well-\nknown.", ["Low bone density is well-known."]),
        (
            "<h1>Hall</h1><p>It seats 200</p><p>It is cold &amp; dark.</p>",
            ["Hall", "It seats 200", "It is cold & dark."],
        ),
    ],
)
def test_prose_reads_as_its_author_meant(text, expected):
    assert [want if want is ... else got for got, want in zip(texts(text), expected, strict=True)] == expected


def test_a_heading_that_the_title_has_is_given_once():
    assert read_statements("## Dental\n\nIt is free.", "Benefits, Dental")[-1].context == "Benefits, Dental"


def test_a_thread_gives_each_message_to_its_writer():
    thread = (
        "From: Ann Ost <ann@example.org>\nSubject: Hall\n\nI will pay.\n\nOn 3 May 2030, Bo Ek wrote:\n"
        "> I will book it.\n>\n> On 2 May, Cy <cy@example.org> wrote:\n>> I will cook.\n\nI will also drive."
    )
    assert [text for text in texts(thread) if "I will" in text] == [
        "Ann Ost: I will pay.",
        "Bo Ek: I will book it.",
        "Cy: I will cook.",
        "Ann Ost: I will also drive.",
    ]


@pytest.mark.parametrize("wrapped", ["Bo Ek <b@x.org>\nwrote:", "Bo Ek <\nb@x.org> wrote:", "Bo\nEk wrote:"])
def test_the_line_that_names_a_quoted_writer_may_wrap(wrapped):
    thread = (
        f"From: Ann\nSubject: Hall\n\nThanks\nOn Mon, 6 May 2030 at 09:00, {wrapped}\n> I will book.\n\nI will pay."
    )
    assert texts(thread)[-2:] == ["Bo Ek: I will book.", "Ann: I will pay."]


def test_a_dated_line_is_never_more_of_the_message_above_it():
    chat = "[7/5/30, 10:01:22 AM] Ann: Hi\n7/5/30, 10:02\u202fPM - +47 555 12 345: I pay.\n7/5/30, 10:04 - Cy left"
    assert texts(chat) == ["Ann: Hi", "+47 555 12 345: I pay.", "7/5/30, 10:04 - Cy left"]


@pytest.mark.parametrize("line", ["Am 06.05.2030 um 09:00 schrieb Bo <b@x.org>:", "Le 6 mai à 09:00, Bo a écrit :"])
def test_a_quoted_writer_is_named_in_other_languages(line):
    assert texts(f"Fine.\n\n{line}\n> I will book.")[-1] == "Bo: I will book."


def test_a_tab_holds_what_is_indented_below_it():
    found = read_statements('=== "Linux"\n\n    It is 4 GB.\n\n=== "Mac"\n\n    It is 2 GB.\n\nAsk us.')
    assert [one.context for one in found if one.text.endswith(".")] == ["Linux", "Mac", ""]


def test_a_message_in_a_chat_has_its_date():
    last = read_statements("07/05/2030, 10:01 - Ann: Hi\n08/05/2030, 09:30 - Bo: I will pay.")[-1]
    assert (last.context, last.text) == ("08/05/2030, 09:30", "Bo: I will pay.")


def test_the_context_has_the_title_the_heading_and_the_lead_in():
    text = "## Cover\n\nIt does not include:\n\n- floods\n\nAsk us.\n\n## Price\n\nIt is low."
    contexts = {one.text: one.context for one in read_statements(text, "Policy")}
    assert contexts["floods"] == "Policy, Cover, It does not include"
    assert (contexts["Ask us."], contexts["It is low."]) == ("Policy, Cover", "Policy, Price")


@pytest.mark.parametrize("key", ["Name", "name"])
def test_lines_of_keys_stay_with_the_line_that_opens_their_record(key):
    last = read_statements(f"{key}: Ann\nrole: cook\n\n{key}: Bo\nrole: pilot")[-1]
    assert (last.context, last.text) == (f"{key} Bo", "role: pilot")


def test_code_is_kept_byte_for_byte():
    code = "def f():\n    # ~~old~~ <p>\n    return  1"
    last = read_statements(f"Run:\n\n```python\n{code}\n```")[-1]
    assert (last.kind, last.text, last.context) == ("code", code, "Run")


def test_a_long_sentence_is_cut():
    assert [len(text.split()) for text in texts("word " * 200)] == [80, 80, 40]


PARTS = [
    *[
        "\n",
        "\n\n",
        " ",
        "  ",
        "Ann: ",
        "key: ",
        "- ",
        "1. ",
        "# ",
        "> ",
        "It ran. ",
        "Why? ",
        "50",
        ",",
        "\t",
        "☐",
        "[x] ",
    ],
    *[
        "| a | b |\n",
        "|---|---|\n",
        "|",
        "```\n",
        "~~",
        "<del>",
        "</del>",
        "<!--",
        "<p>",
        "<table>",
        "</table>",
        "<tr>",
    ],
    *["<td colspan=2>", "<x>", "</x>", '{"a": ', '"b"', "[", "]", "}", "\\", '"', "\ud800", "\r", "&a ", "*a"],
]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_statements_that_quote_it(text):
    for one in read_statements(text):
        assert 0 <= one.start <= one.end <= len(text)
        assert (one.text + one.context).encode()
