"""Take docs/chat.png: the chat page on the sample, with the embedded model. Run `python -m tools.screenshot`."""

import shutil
import sys

from playwright.sync_api import sync_playwright

from tests.loopback import cok_serve

QUESTIONS = ["How long does the Heron X2 fly?", "What does the Heron X2 cost?"]

with cok_serve("--docs", "kb/docs", *sys.argv[1:]) as server, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1150, "height": 600}, device_scale_factor=1.5)
    page.set_default_timeout(600_000)
    page.goto(server.url)
    for question in QUESTIONS:
        page.get_by_label("Question").fill(question)
        page.keyboard.press("Enter")
        page.wait_for_selector("form button:enabled")
    page.locator(".report").first.locator("button.marker").last.click()
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path="docs/chat.png")
