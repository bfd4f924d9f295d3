import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from kshim.cli import main
from kshim.core.stack import Stack
from kshim.matrix import reports, results
from kshim.matrix.results import Cell, Results
from kshim.matrix.verdicts import Run

ODD = "<img src=x onerror=alert(1)> | [a](b) *c* &amp; ]]> [/red]"


@pytest.fixture
def odd():
    seen = Results()
    runs = Run("right", f"plain {ODD}"), Run("wrong", f"shimmed {ODD}\x1b[2J\0")
    cell = Cell(
        ODD, ODD, "harmed", ODD, (ODD,), False, f"wanted {ODD}", *runs, (ODD,), f"+added {ODD}\n-gone"
    )
    seen.add(Stack("numba", {"numba": "1"}, {"name": ODD}), cell)
    seen.add(Stack("numba", {"numba": "1"}), Cell("other", "numba/control__x", "healthy"))
    return seen


def test_json_round_trip(odd, tmp_path):
    (tmp_path / "r.json").write_text(results.to_json(odd))
    assert results.load(tmp_path / "r.json") == odd


def test_a_merge_keeps_what_was_seen_over_what_was_unavailable(odd):
    lacking = Results()
    lacking.add(Stack("numba"), Cell(ODD, ODD, "unavailable"))
    assert results.merge([odd, lacking]) == results.merge([lacking, odd]) == odd


def test_junit(odd):
    root = ElementTree.fromstring(reports.junit(odd))
    (failure,) = root.iter("failure")
    assert failure.get("message") == ODD and f"shimmed {ODD}" in failure.text
    assert [(suite.get("tests"), suite.get("failures")) for suite in root] == [("1", "1"), ("1", "0")]


def test_markdown(odd):
    tokens = MarkdownIt().enable("table").parse(reports.markdown(odd))
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert ODD in [child.content for child in inline]


def test_terminal(odd, tmp_path, capsys):
    (tmp_path / "r.json").write_text(results.to_json(odd))
    assert main(["matrix", "--merge", str(tmp_path / "r.json")]) == 1
    text = capsys.readouterr().out
    assert ODD in text.splitlines()[0] and "\x1b" not in text


def test_the_page_in_a_browser(odd, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    (tmp_path / "page.html").write_text(reports.html(odd), "utf-8")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        harmed, healthy = (page.get_by_role("button", name=name) for name in ("harmed", "healthy"))
        colours = {b.evaluate("b => getComputedStyle(b).backgroundColor") for b in (harmed, healthy)}
        assert len(colours) == 2 and "wanted" not in page.inner_text("body")
        harmed.click()
        shown = page.inner_text(":popover-open")
        assert all(f"{word} {ODD}" in shown for word in ("wanted", "plain", "shimmed", "+added"))
        page.keyboard.press("Escape")
        assert page.locator(":popover-open, img").count() == 0
        assert len(requests) == 1
