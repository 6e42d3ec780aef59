"""Headless Chromium, and what a page shows in it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, sync_playwright

Opener = Callable[[Path], Page]


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("chromium is not on PATH. Install it: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def watched(browser: Browser) -> Iterator[Opener]:
    """Any request but for the file, and any error on the console, fails the test."""
    page = browser.new_page(offline=True, bypass_csp=True)  # the page must be safe without its last defence
    page.set_default_timeout(120_000)
    requests, errors, opened = set(), [], set()
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))

    def visit(folder: Path) -> Page:
        opened.add(address := (folder / "report.html").as_uri())
        page.goto(address)
        settle(page)
        return page

    yield visit
    page.close()
    assert (requests, errors) == (opened, [])


def settle(page: Page) -> None:
    page.wait_for_function("() => !document.querySelector('[aria-busy]')")


def drawn(page: Page, name: str, section: str = "plots-consistency") -> dict:
    settle(page)
    return page.locator(f"#{section} [data-plot={name}]").evaluate(
        """plot => ({
            x: plot.data.map(each => each.x), y: plot.data.map(each => each.y),
            text: plot.data.map(each => each.text), names: plot.data.map(each => each.name),
            markers: plot.data.map(each => each.marker), axis: plot.layout.yaxis,
            seconds: plot.layout.xaxis.range,
            labels: [...plot.querySelectorAll('.ytick')].map(each => each.textContent),
            dots: plot.querySelectorAll('.point').length, words: plot.textContent,
        })"""
    )


def zoom(page: Page, name: str, section: str = "plots-consistency", **ranges: list[float]) -> None:
    """As a drag does."""
    change = {f"{axis}.range[{end}]": ends[end] for axis, ends in ranges.items() for end in (0, 1)}
    plot = page.locator(f"#{section} [data-plot={name}]")
    plot.evaluate("async (plot, change) => { await Plotly.relayout(plot, change); }", change)
    settle(page)
