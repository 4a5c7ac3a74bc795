"""Take docs/chat.png: the chat page on the sample, with a real answer that has both kinds of marker.

Run `python -m tools.screenshot`. Any options go to `cok serve`, so the embedded model answers unless `--model` names
another. The questions are asked in turn until an answer has both `[n]` and `[?]`.
"""

import shutil
import sys

from playwright.sync_api import Page, expect, sync_playwright

from tests.loopback import cok_serve

QUESTIONS = [
    "How long does the Heron X2 fly, and how much does it cost?",
    "Who designed the Orlen Bridge, and in which year was she born?",
    "Who founded Kestrel Robotics, and where did she study?",
    "Describe the Orlen Bridge and its history in three sentences.",
    "Write a short sales pitch for the Heron X2.",
]


def gets_both_markers(page: Page, question: str) -> bool:
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Stop")).to_have_count(0, timeout=900_000)
    print(question, "→", *page.locator(".answer, .turn .error").all_inner_texts(), file=sys.stderr)
    return all(page.locator(f"button.marker{kind}").count() for kind in (".supported", ":not(.supported)"))


with cok_serve("--docs", "kb/docs", *sys.argv[1:]) as server, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1150, "height": 560}, device_scale_factor=1.5)
    page.goto(server.url)
    for question in QUESTIONS:
        if gets_both_markers(page, question):
            break
        page.get_by_role("button", name="New chat").click()
    else:
        sys.exit("No answer had both kinds of marker, so the picture was left as it is. Add a question.")
    page.locator("button.marker.supported").last.click()
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path="docs/chat.png")
