"""Chromium on the web app, with its console and its requests watched."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
expect.set_options(timeout=60_000)


@contextmanager
def browsing(client, path="", size=(1440, 860)):
    """A page whose `faults` are its console's errors and its requests to any other place."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        page, faults = browser.new_page(viewport={"width": size[0], "height": size[1]}), []
        home = (f"{client.base_url}".rstrip("/") + "/", "data:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        page.faults = faults
        page.goto(home[0] + path)
        yield page
        browser.close()


def ask(page, question):
    answers = page.locator("#messages .answer")
    count = answers.count()
    page.fill("#question", question)
    page.press("#question", "Enter")
    expect(answers).to_have_count(count + 1)
    return answers.last.inner_text()
