"""The chat page and the `--html` file in real Chromium."""

import shutil

import pytest
from langchain_core.documents import Document
from playwright.sync_api import expect, sync_playwright

from cok_agent import check
from cok_agent.citation.html import render_file
from cok_agent.cli import main
from tests.loopback import cok_serve
from tests.scripted import DOCS

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PHONE = {"width": 360, "height": 640}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that records what it loads, and must end with no script or policy error."""
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.loaded = []
        page.on("request", lambda request: page.loaded.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        yield page
        assert errors == []


def ask(page, question):
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Ask")).to_be_enabled()


def test_a_reader_opens_sources_doubts_and_rounds_on_the_chat_page(page, server):
    page.goto(server.url)
    ask(page, "Tell me about the Heron X2.")
    page.locator(".claim:has-text('42 minutes') + button").click()
    expect(page.get_by_role("dialog").locator("mark").first).to_contain_text("42 minutes")
    expect(page.get_by_role("dialog")).to_contain_text("heron-x2.md")
    page.get_by_role("button", name="[?]").click()
    expect(page.get_by_role("dialog")).to_contain_text("No source states this.")
    expect(page.get_by_role("dialog")).to_contain_text("1,900 euros")
    page.locator(".rounds summary").click()
    expect(page.get_by_text("(Heron X2, flies for, 42 minutes)").first).to_be_visible()
    assert all(url.startswith(server.url) for url in page.loaded)


def test_each_turns_markers_open_that_turns_sources(page, server):
    page.goto(server.url)
    ask(page, "When did the Orlen Bridge open?")
    ask(page, "Who designed it?")
    for claim in ("Mira Tovald", "1931"):
        page.locator(f".claim:has-text('{claim}') + button").click()
        expect(page.get_by_role("dialog").locator("mark").first).to_contain_text(claim)


def test_a_failure_is_shown_and_the_question_is_kept(page, server):
    page.goto(server.url)
    ask(page, "Is the Key wrong?")
    expect(page.locator(".error")).to_contain_text("refused the key")
    expect(page.get_by_label("Question")).to_have_value("Is the Key wrong?")


def test_the_page_asks_for_the_servers_key(page, server):
    with cok_serve("--docs", DOCS, "--model", server.model.url, COK_API_KEY="secret") as locked:
        page.goto(locked.url)
        ask(page, "Who founded Kestrel Robotics?")
        expect(page.get_by_label("Key")).to_be_focused()
        page.keyboard.type("secret")
        page.keyboard.press("Enter")
        expect(page.locator(".answer")).to_contain_text("Liis Kask [1]")


def test_the_file_works_by_keyboard_on_a_phone_and_loads_nothing(page, tmp_path):
    path, source = tmp_path / "report.html", f"🎉🎉 {'x' * 200} and more. The bridge opened in 1931. 🎉"
    assert main(["check", "The bridge opened in 1950.", "--source", source, "--html", str(path)]) == 0
    page.set_viewport_size(PHONE)
    page.goto(path.as_uri())
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    panel = page.get_by_role("dialog", name="A source says otherwise.")
    expect(panel.locator("mark")).to_have_text("The bridge opened in 1931.")
    expect(panel.locator("mark")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()
    expect(page.get_by_role("button", name="[?]")).to_be_focused()
    assert page.loaded == [path.as_uri()]


def test_text_from_users_sources_and_models_stays_text(page):
    markup = "\"'></aside><img src=x><script>document.title = 1</script>"
    metadata = {"title": markup, "source": markup, "url": "javascript:document.title = 1", "headings": [markup]}
    source = Document(f"The bridge opened in 1931. {markup}", metadata=metadata)
    report = check(f"The bridge opened in 1931.\n{markup}", [source], triples=[(markup, "is", markup)])
    page.set_content(render_file([(markup, {**report, "warnings": [markup]})]))
    assert page.locator("img, script, a").count() == 0
    assert page.locator(".answer").text_content() == report["text"]
    expect(page.locator(".question")).to_have_text(markup)
    expect(page.locator(".references")).to_contain_text(markup)
