"""Results as Markdown, JUnit XML and one HTML page. Names and messages stay text in each."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

from jinja2 import Environment, PackageLoader

from kshim.matrix import freshness, verdicts
from kshim.matrix.grid import grids, tally
from kshim.matrix.results import Cell, Results

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def markdown(results: Results) -> str:
    lines = ["# Compat matrix", "", f"{len(results.cells)} cells: {tally(results)}."]
    if stale := freshness.notice(results):
        lines += ["", _plain(stale)]
    for grid in grids(results):
        lines += ["", f"## {_plain(grid.host)}", "", _row(["bug", *grid.stacks])]
        lines += ["|" + " --- |" * (len(grid.stacks) + 1), *map(_row, grid.labels())]
    lines += ["", "## Stacks", "", _row(["stack", "what it loaded"]), "| --- | --- |"]
    lines += [_row([name, _loaded(results, name)]) for grid in grids(results) for name in grid.stacks]
    if results.failures():
        lines += ["", "## Failures", "", _row(["stack", "case", "verdict", "reason"]), "|" + " --- |" * 4]
        lines += [_row([c.stack, c.case, c.verdict, c.reason]) for c in results.failures()]
    return "\n".join(lines) + "\n"


def _loaded(results: Results, name: str) -> str:
    if results.stacks[name].versions:
        return str(results.stacks[name])
    return next((f"unavailable: {cell.reason}" for cell in results.cells.values() if cell.stack == name), "")


def _plain(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#!$]", r"\\\g<0>", " ".join(text.split()))


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(_plain, cells)) + " |"


def junit(results: Results) -> str:
    def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        return ElementTree.SubElement(parent, tag, {k: _xml(str(v)) for k, v in attributes.items()})

    root = ElementTree.Element("testsuites")
    for stack in sorted(results.stacks):
        cells = [cell for _, cell in sorted(results.cells.items()) if cell.stack == stack]
        failures = sum(cell.verdict in verdicts.FAILING for cell in cells)
        skipped = sum(cell.verdict == verdicts.UNAVAILABLE for cell in cells)
        suite = add(root, "testsuite", name=stack, tests=len(cells), failures=failures, skipped=skipped)
        if any(freshness.is_stale(results.stacks[stack].host, cell) for cell in cells):
            add(add(suite, "properties"), "property", name="stale", value="recorded with other rules")
        for cell in cells:
            case = add(suite, "testcase", classname=stack, name=cell.case)
            if cell.verdict in verdicts.FAILING:
                add(case, "failure", type=cell.verdict, message=cell.reason).text = _xml(account(cell))
            elif cell.verdict == verdicts.UNAVAILABLE:
                add(case, "skipped", message=cell.reason)
            else:
                add(case, "system-out").text = cell.verdict
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)


def account(cell: Cell) -> str:
    """What each of the three runs gave."""
    runs = {"without kshim": cell.unpatched, "with kshim": cell.patched}
    return "\n".join(
        [f"want: {cell.want}", *(f"{name}: {run.shown or run.status}" for name, run in runs.items() if run)]
    )


def html(results: Results) -> str:
    template = Environment(loader=PackageLoader("kshim.matrix"), autoescape=True).get_template("matrix.html")
    loaded = {name: _loaded(results, name) for name in results.stacks}
    said = {"tally": tally(results), "stale": freshness.notice(results)}
    return template.render(grids=grids(results), loaded=loaded, verdicts=verdicts, **said)
