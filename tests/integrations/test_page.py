"""The chat page and the `--html` file in real Chromium."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from langchain_core.documents import Document
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from cok_agent import check
from cok_agent.citation.html import render_file
from cok_agent.cli import main
from tests.documents.files import SCAN, write_pdf
from tests.loopback import cok_serve
from tests.reports import marked, reference
from tests.slow import SLOW

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PHONE = {"width": 360, "height": 640}
ABOUT, FOUNDER = "Tell me about the Heron X2.", "Who founded Kestrel Robotics?"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=45_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that records what it loads, and must end with no script or policy error."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, errors = context.new_page(), []
        page.loaded = []
        page.on("request", lambda request: page.loaded.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        yield page
        assert errors == []


@pytest.fixture
def chat(page, server):
    page.goto(server.url)
    expect(page.locator("#welcome")).to_be_visible()
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def send(page, text):
    page.locator("textarea").fill(text)
    page.keyboard.press("Enter")


def ask(page, text):
    send(page, text)
    expect(button(page, "Stop")).to_have_count(0)


def marker(page, claim):
    return page.locator(f".claim:has-text('{claim}') + .tied button")


def drop(page, name, text):
    script = "([name, text]) => { const all = new DataTransfer(); all.items.add(new File([text], name)); return all }"
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(script, [name, text])})


def violations(page):
    return [(one["id"], one["nodes"][0]["html"]) for one in Axe().run(page).response["violations"]]


def test_a_newcomer_sees_the_sources_and_tries_a_question(chat, server):
    expect(chat.locator("#sources li")).to_contain_text(["Heron X2", "facts.ttl"])
    button(chat, "Tell me about Heron X2.").click()
    expect(button(chat, "Copy")).to_be_visible()
    expect(chat.locator("#welcome")).to_be_hidden()
    assert all(url.startswith(server.url) for url in chat.loaded)


def test_a_reader_opens_sources_doubts_and_drafts(chat):
    ask(chat, ABOUT)
    marker(chat, "42 minutes").click()
    expect(chat.get_by_role("dialog").locator("mark").first).to_contain_text("42 minutes")
    expect(chat.get_by_role("dialog")).to_contain_text("heron-x2.md")
    marker(chat, "1,900 euros").click()
    expect(chat.get_by_role("dialog")).to_contain_text("1,900 euros")
    chat.get_by_text("How this answer was made").click()
    expect(chat.locator(".rounds")).to_contain_text("Confirmed(Heron X2, flies for, 42 minutes)")
    expect(chat.locator(".rounds")).not_to_contain_text("reliability")


def test_a_conversation_and_its_draft_outlast_a_reload_until_a_new_chat(chat):
    ask(chat, "When did the Orlen Bridge open?")
    chat.reload()
    ask(chat, "Who designed it?")
    chat.keyboard.type("And how")
    chat.reload()
    expect(chat.get_by_label("Question")).to_have_value("And how")
    for claim in ("Mira Tovald", "1931"):
        marker(chat, claim).click()
        expect(chat.get_by_role("dialog").locator("mark").first).to_contain_text(claim)
    button(chat, "New chat").click()
    chat.reload()
    expect(chat.locator("#welcome")).to_be_visible()
    expect(chat.locator(".turn")).to_have_count(0)


@pytest.mark.parametrize("has_tls", [True, False])
def test_a_copy_holds_the_quotes_and_the_meaning_of_the_markers(chat, has_tls):
    ask(chat, ABOUT)
    chat.evaluate("navigator.clipboard.writeText('Earlier.')")
    if not has_tls:
        chat.evaluate("navigator.clipboard.writeText = undefined")
    button(chat, "Copy").click()
    expect(button(chat, "Copied")).to_be_visible()
    copied = chat.evaluate("navigator.clipboard.readText()")
    assert all(part in copied for part in ("1,900 euros [?]", "on one battery", "heron-x2.md", "[?] means"))


def test_sentences_come_as_they_are_checked_and_the_reader_stays_put(chat, go_on):
    chat.set_viewport_size(PHONE)
    ask(chat, ABOUT)
    send(chat, SLOW)
    expect(chat.locator(".answer").last).to_contain_text("1931 [1]")
    expect(chat.locator(".progress").last).to_contain_text(" s")
    send(chat, FOUNDER)
    expect(chat.locator(".progress").last).to_contain_text("Waiting its turn")
    marker(chat, "1931").focus()
    place = chat.evaluate("scrollY")
    go_on.set()
    expect(button(chat, "Copy")).to_have_count(3)
    expect(marker(chat, "1931")).to_be_focused()
    assert chat.evaluate("scrollY") == place


def test_an_answer_can_be_stopped_and_tried_again_even_after_a_reload(chat, go_on):
    send(chat, SLOW)
    button(chat, "Stop").click()
    expect(chat.locator(".turn .error")).to_have_text("Stopped.")
    button(chat, "Retry").click()
    chat.reload()
    go_on.set()
    button(chat, "Retry").click()
    expect(chat.locator(".answer")).to_contain_text("212 metres [")
    expect(chat.locator(".turn .error")).to_be_hidden()


def test_failures_are_told_in_a_visitors_words_and_the_question_is_kept(chat):
    ask(chat, "Is the Key wrong?")
    error = chat.locator(".turn .error")
    expect(error).to_have_text("The chat model refused the key. Try again, or tell whoever runs this server.")
    expect(chat.get_by_label("Question")).to_have_value("Is the Key wrong?")
    chat.route("**/chat", lambda route: route.fulfill(status=504, body="<html>Gateway Time-out</html>"))
    button(chat, "Retry").click()
    expect(error).to_have_text("The server took too long to answer. Try again.")


def test_the_key_is_asked_for_first_and_a_server_without_sources_says_so(page, server):
    with cok_serve("--model", server.model.url, COK_API_KEY="secret") as locked:
        page.goto(locked.url)
        expect(page.get_by_label("Key")).to_be_focused()
        for wrong in ("wrong", "“secret”"):
            page.get_by_label("Key").fill(wrong)
            with page.expect_response("**/chat/about"):
                page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_have_text("That key is wrong.")
        assert violations(page) == []
        page.get_by_label("Key").fill(" secret ")
        page.keyboard.press("Enter")
        expect(page.get_by_label("Question")).to_be_focused()
        expect(page.locator(".error:visible, .turn")).to_have_count(0)
        page.reload()
        expect(page.get_by_text("no sources of its own")).to_be_visible()


def test_a_dropped_file_is_a_source_for_this_conversation_only(chat):
    drop(chat, "prices.md", "The Heron X2 costs 1,900 euros.")
    ask(chat, ABOUT)
    expect(chat.locator(".references")).to_contain_text("prices.md")
    chat.reload()
    expect(chat.locator("#files li")).to_have_text(["prices.md×"])
    button(chat, "New chat").click()
    ask(chat, ABOUT)
    expect(chat.locator(".answer")).to_contain_text("1,900 euros [?]")


def test_a_file_replaces_the_earlier_one_of_its_name_once_it_has_been_read(chat):
    drop(chat, "prices.md", "The Heron X2 costs 1,900 euros.")
    drop(chat, "prices.md", "The office has a blue door.")
    expect(chat.get_by_role("alert")).to_contain_text("prices.md has replaced")
    drop(chat, "prices.md", "")
    ask(chat, ABOUT)
    expect(chat.locator(".answer")).to_contain_text("1,900 euros [?]")
    expect(chat.locator("#files li")).to_have_text(["prices.md×"])


def test_a_copy_of_a_pasted_answer_holds_no_live_image(chat):
    chat.get_by_label("Check an answer").check()
    ask(chat, "See the picture ![Chart](http://x.example/a.png) from Paris.")
    button(chat, "Copy").click()
    expect(button(chat, "Copied")).to_be_visible()
    copied = chat.evaluate("navigator.clipboard.readText()")
    assert "a.png" in copied and "<img" not in MarkdownIt().render(copied)


def test_a_file_that_cannot_be_used_whole_is_named(chat, tmp_path):
    (tmp_path / "photo.xyz").write_bytes(b"?")
    (tmp_path / "large.txt").write_bytes(b"a" * (17 << 20))
    write_pdf(tmp_path / "partly.pdf", "The tunnel opened in 1988.", SCAN)
    chat.locator("#picker").set_input_files([tmp_path / name for name in ("photo.xyz", "large.txt", "partly.pdf")])
    expect(chat.get_by_role("alert")).to_contain_text("partly.pdf")
    expect(chat.get_by_role("alert")).to_contain_text("photo.xyz is in an unknown format")
    expect(chat.get_by_role("alert")).to_contain_text("large.txt is larger than the limit of 16 MB")
    expect(chat.locator("#files li")).to_have_text(["partly.pdf×"])


def test_a_pasted_answer_is_checked_with_no_chat_model(chat, server):
    calls = len(server.model.requests)
    chat.get_by_label("Check an answer").check()
    ask(chat, "- The **Orlen Bridge** opened in 1931.\n- Its steel arch spans 300 metres.")
    expect(chat.locator(".answer li")).to_contain_text(["1931 [1]", "[?]"])
    assert len(server.model.requests) == calls


def test_on_a_phone_a_long_questions_answer_is_in_view_and_focus_is_never_covered(chat):
    chat.set_viewport_size(PHONE)
    ask(chat, "I am writing a long report on small firms. " * 20 + FOUNDER)
    footer = chat.locator("footer").bounding_box()["y"]
    answer = chat.locator(".answer").bounding_box()
    assert answer["y"] > 0 and answer["y"] + answer["height"] < footer
    chat.evaluate("scrollTo(0, 0)")
    chat.locator("button.marker").first.focus()
    box = chat.locator("button.marker").first.bounding_box()
    assert min(box["width"], box["height"]) >= 44 and box["y"] + box["height"] <= footer


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_an_accessibility_checker_finds_nothing(chat, scheme):
    chat.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    assert violations(chat) == []
    drop(chat, "notes.txt", "The office has a blue door.")
    ask(chat, ABOUT)
    ask(chat, "Is the Key wrong?")
    for summary in chat.locator("summary").all():
        summary.click()
    marker(chat, "42 minutes").click()
    assert violations(chat) == []
    chat.set_viewport_size(PHONE)
    chat.goto("about:blank")
    chat.set_content(render_file([(None, marked("### «Care»\n\n| a | b |\n|-|-|\n| ‹x› | ⟦y⟧ |"))]))
    assert violations(chat) == []


def test_a_click_on_a_facts_row_opens_it(page):
    fields = {"kind": "triple", "title": "facts.ttl", "url": "https://example.org/kestrel"}
    fact = reference("(Kestrel, founded by, Kask)", metadata={"triple": ["Kestrel", "founded by", "Kask"]}, **fields)
    page.set_content(render_file([(FOUNDER, marked("«Kask»", fact))]))
    expect(page.locator("summary")).to_have_text("[1] Kestrel · founded by · Kask facts.ttl")
    page.locator("summary small").click()
    expect(page.get_by_role("link")).to_be_visible()


@pytest.mark.parametrize("word", ["end", "**end**", "`end`"])
def test_a_marker_never_wraps_away_from_its_word_or_its_full_stop(page, word):
    page.set_viewport_size(PHONE)
    page.set_content(render_file([(None, marked("\n\n".join(f"«{'i ' * n}{word}»." for n in range(15, 45))))]))
    drops = """paragraphs => paragraphs.map(p => {
        const top = (node) => {
            const range = new Range(); range.setStart(node, node.length - 1); range.setEnd(node, node.length);
            return range.getBoundingClientRect().top;
        };
        return top(p.querySelector('.tied').lastChild) - top([...p.querySelectorAll('.claim')].at(-1).firstChild);
    })"""
    assert max(map(abs, page.locator(".answer p").evaluate_all(drops))) < 10


@pytest.mark.parametrize("width", [360, 1200])
def test_a_table_does_not_clip_a_markers_focus_ring(page, width):
    page.set_viewport_size({**PHONE, "width": width})
    page.set_content(render_file([(None, marked("| «a» |\n|-|\n| «4 euros» |"))]))
    room = """marker => {
        const [box, frame] = [marker, marker.closest('.wide')].map(one => one.getBoundingClientRect());
        const style = getComputedStyle(marker), ring = parseFloat(style.outlineOffset) + parseFloat(style.outlineWidth);
        return Math.min(box.top - frame.top, frame.bottom - box.bottom) - ring;
    }"""
    page.keyboard.press("Tab")
    for _ in range(2):
        page.keyboard.press("Tab")
        assert page.locator("button.marker:focus-visible").evaluate(room) >= 0


def test_the_file_works_by_keyboard_on_a_phone_and_loads_nothing(page, tmp_path):
    path, source = tmp_path / "report.html", f"🎉🎉 {'x' * 200} and more. The bridge opened in 1931. 🎉"
    assert main(["check", "The bridge opened in 1950.", "--source", source, "--html", str(path)]) == 0
    page.set_viewport_size(PHONE)
    page.goto(path.as_uri())
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    panel = page.get_by_role("dialog", name="A source says otherwise.")
    expect(panel.locator("mark")).to_contain_text("The bridge opened in 1931.")
    expect(panel.locator("mark")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(page.get_by_role("button", name="[?]")).to_be_focused()
    assert page.loaded == [path.as_uri()]


def test_text_from_users_sources_and_models_stays_text(page):
    markup = "\"'></div><img src=x><script>document.title = 1</script>"
    metadata = {"title": markup, "source": markup, "url": "javascript:document.title = 1", "headings": [markup]}
    source = Document(f"The bridge opened in 1931. {markup}", metadata=metadata)
    report = check(f"The bridge opened in 1931.\n\n{markup}", [source], triples=[(markup, "is", markup)])
    page.set_content(render_file([(markup, {**report, "warnings": [markup]})]))
    assert page.locator("img, script, a").count() == 0
    expect(page.locator(".answer")).to_have_text(report["text"])
    expect(page.locator(".question")).to_have_text(markup)
    expect(page.locator(".references")).to_contain_text(markup)
