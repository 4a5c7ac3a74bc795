"""Reports as HTML and Markdown. They are written by hand here, so that no verdict is in question."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cok_agent import Settings, check
from cok_agent.citation.excerpts import excerpt_html, whole_html
from cok_agent.citation.fences import closing_fence
from cok_agent.citation.html import render_report
from cok_agent.citation.markdown import render_copy, render_markdown
from cok_agent.citation.paths import PathHider
from cok_agent.graph.inert import inert_report
from tests.reports import marked, reference
from tests.scripted import Overlap

FRONT_END = MarkdownIt("commonmark")
OPENED = "The bridge opened in 1931."


def answer_of(report):
    return re.search(
        '<div class="answer" dir="auto">(.*?)</div>(<div id|<p class="status)', render_report(report, "r"), re.S
    )[1]


def released(answer):
    return inert_report(check(answer, [OPENED], settings=Settings(entailer=Overlap())))


def code_in(markdown):
    return "".join(re.findall("<code.*?</code>", FRONT_END.render(markdown), re.S))


def stretch(text, words):
    return [(text.index(words), text.index(words) + len(words))]


class Tags(HTMLParser):
    """Fails on tags that overlap."""

    def __init__(self, html):
        super().__init__()
        self.open, self.seen = [], []
        self.feed(html)
        assert self.open == []

    def handle_starttag(self, tag, attributes):
        self.seen.append(tag)
        self.open += [tag] * (tag not in ("br", "hr"))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


def test_markdown_is_shown_with_its_markers_in_place():
    html = answer_of(
        marked("# «Care»\n\n1. «Charge for **55** minutes»\n\n| a | b |\n|-|-:|\n| x | ‹`9 V`› |\n\n```\n*a*\n```")
    )
    assert {"h3", "ol", "strong", "table", "code", "pre"} <= set(Tags(html).seen)
    assert re.search(r'<td class="right">.*<span class="claim unknown">9 V</span>.*\[\?\]</button></span></td>', html)
    assert "*a*" in html and "**" not in html and html.count("<button") == 3


@given(
    st.lists(
        st.sampled_from(
            [
                *'*_`|[]()<>#-\\!"\n ',
                "\n\n",
                "```",
                "|-|",
                "a",
                "1.",
                "http://x",
                "&",
                "«b»",
                "‹c›",
                "‹d*e›",
                "\ufdd0",
                "{\ufdd50}",
            ]
        ),
        max_size=25,
    )
)
def test_no_markup_loses_a_marker_or_loads_anything(pieces):
    report = marked("".join(pieces))
    tags = Tags(answer_of(report)).seen
    assert tags.count("button") == len(report["spans"]) and not {"img", "a", "script"} & set(tags)


def test_only_a_link_that_a_source_gives_can_be_followed():
    source = reference("See https://good.example/a_(b). Or not.")
    html = answer_of(
        marked("«[one](https://good.example/a_(b))» [two](https://good.exam) ![three](https://x.example/i)", source)
    )
    assert re.findall('href="(.*?)"', html) == ["https://good.example/a_(b)"]
    assert "two <small>(https://good.exam)</small>" in html and "<img" not in html


def test_a_cited_row_stands_under_its_header_without_the_other_rows():
    text = "Intro.\n\n| Model | Price |\n|---|---|\n" + "".join(f"| X{n} | {n}00 |\n" for n in range(1, 40))
    quote = stretch(text, "| X30 | 3000 |")
    html = excerpt_html(text, quote)
    assert re.findall(r">(\w+)<", html) == ["Model", "Price", "X30", "3000"] and html.count("<mark>") == 2
    assert whole_html(text, quote).count("<tr>") == 40
    report = marked("«3000»", reference(text))
    report["spans"][0]["evidence"][0] |= dict(zip(["start", "end"], quote[0], strict=True))
    assert r"“\| X30 \| 3000 \|” under Model \| Price" in render_copy(report)


@pytest.mark.parametrize("words", [100, 20_000])
def test_an_excerpt_of_long_prose_or_code_is_short_and_holds_its_quote(words):
    for text in ("word " * words + "the <quote> " + "word " * words, "```\n" + "x\n" * words + "the <quote>\n```"):
        html = excerpt_html(text, stretch(text, "the <quote>"))
        assert "<mark>the &lt;quote&gt;</mark>" in html and len(html) < 600


def test_a_source_that_only_contradicts_wears_no_supporting_number():
    report = marked("It opened in ⟦1950⟧.")
    assert "marker supported" not in render_report(report, "r")
    assert "says otherwise. See source 1." in render_copy(report)


def test_notes_hold_no_escape_and_no_link_of_the_models():
    source = reference("Text.", title="A\x1b[2Jtitle\x9b")
    notes = render_markdown(marked("«Text.» ‹See http://x.example/?q=secret›\x1b[31m", source))
    assert not set(notes) & set("\x1b\x9b") and "`http://x.example/?q=secret`:" in notes


def test_paths_are_shown_from_the_folder_that_was_named(tmp_path):
    (docs := tmp_path / "my docs").mkdir()
    hider = PathHider([docs])
    names = [f"{docs}/a/index.md", "/home/ann/x.pdf", r"C:\Users\ann\x.pdf", "docs/y.md", "https://example.org/a/b"]
    assert list(map(hider.name, names)) == ["a/index.md", "x.pdf", "x.pdf", *names[3:]]
    source = reference("Text.", title="/v1/users", metadata={"file_path": names[1], "record": "/users/0"})
    [shown] = hider.in_report(marked("«Text.»", source))["references"]
    assert (shown["title"], shown["metadata"]) == ("/v1/users", {"file_path": "x.pdf", "record": "/users/0"})
    warning = f"{docs}/a.md and /srv/kb/facts.db (at http://host:1/v1/x) in km/h or a/b/c"
    assert hider.in_text(warning) == "a.md and facts.db (at http://host:1/v1/x) in km/h or a/b/c"


@pytest.mark.parametrize("render", [render_markdown, render_copy])
def test_no_note_brings_markup_to_life(render):
    markup = "![Chart](http://x.example/a.png) <img src=x>"
    report = inert_report({**marked(f"«Text.» ‹See {markup}›", reference(markup, title=markup)), "warnings": [markup]})
    assert not re.search("<img|<a ", FRONT_END.render(render(report)))


@pytest.mark.parametrize(
    "block", ["```\nx = 1", "```py\nx = 1\n", "~~~~\nx = 1\n~~~", "1. Run:\n   ```\n   x = 1", "```\r\nx = 1\r\n"]
)
def test_a_block_that_is_left_open_swallows_no_marker_and_no_note(block):
    report = released(f"{OPENED}\n\n{block}")
    assert report["text"].endswith("[?]")
    for text in (
        report["text"],
        render_markdown(report),
        render_copy(report),
        render_markdown(marked(f"«A»\n{block}")),
    ):
        assert "x = 1" in code_in(text) and not re.search(r"\[[1?]\]|Sources", code_in(text))


@pytest.mark.parametrize(
    "block",
    [
        "> ```sh\n> heron --trim\n> ```",
        "> Run:\n>\n> > ~~~sh\n> > heron --trim\n> > ~~~\n>\n> Then wait.",
        "- ```sh\n  heron --trim\n  ```\n- Then wait.",
        "> 1. ```sh\n>    heron --trim\n>    ```",
        "> ```sh\n> heron --trim\n",
        "> ```sh\n> heron --trim\n\nThen wait.",
        "```sh\nheron --trim\n> ```\n```",
    ],
)
def test_code_in_a_quotation_or_an_item_is_checked_as_code_and_holds_no_marker(block):
    report = released(f"{OPENED}\n\n{block}")
    assert code_in(report["text"]) == code_in(block) and 'class="language-sh"' in code_in(block)
    assert re.search(r"\n[ >]*\[\?]", report["text"])
    [shown] = re.findall("<pre.*?</pre>", answer_of(report), re.S)
    assert "--trim" in shown and "<button" not in shown


@pytest.mark.parametrize(("option", "status"), [("--trim", "verified"), ("--wipe", "unverified")])
def test_quoted_code_gets_the_verdict_of_plain_code(option, status):
    assert check(f"> ```sh\n> heron {option}\n> ```", ["```sh\nheron --trim\n```"])["status"] == status


@pytest.mark.parametrize(
    ("text", "closing"),
    [("> - ```\n>   x", "\n>   ```"), ("```", "\n```"), ("```\nx\n````\n", ""), ("- ```\n  x\ny", ""), ("``` a`b", "")],
)
def test_a_fence_is_closed_only_if_it_is_open(text, closing):
    assert closing_fence(text) == closing


@pytest.mark.parametrize(
    "markup", ["<img src=http://x.example/f>", '<a href="//x.example/Paris" id=7>', "![Chart](http://x.example/a.png)"]
)
def test_inert_markup_holds_no_marker_and_a_doubt_names_all_of_it(markup):
    report = released(f"{OPENED}\n\n{markup}")
    assert f"`{markup}` [?]" in report["text"]
    assert report["answer"][report["spans"][-1]["start"] : report["spans"][-1]["end"]] == markup


def test_a_doubt_is_named_without_half_of_its_emphasis():
    report = marked("It is **‹510** metres by `a_b*c`›.")
    assert r"[?] 510 metres by \`a_b\*c\`:" in render_markdown(report)
    assert "<q>510 metres by `a_b*c`</q>" in render_report(report, "r")


def test_a_bare_address_is_a_link_if_a_cited_source_gives_it():
    given = "https://good.example/a?b=1&c=2"
    html = answer_of(marked(f"«See {given}». Not {given}0, `{given}` or [{given}](//x).", reference(f"At {given}.")))
    assert re.findall('href="(.*?)"', html) == [given.replace("&", "&amp;")]
    assert Tags(html).seen.count("button") == 1 and "claim supported" in html
