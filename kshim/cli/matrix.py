"""`kshim matrix`: run the chosen cases on the chosen stacks, or report on results that exist."""

import argparse
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from kshim import hooks
from kshim.cli import add_json
from kshim.cli.terminal import print_table, printable, progress
from kshim.core import documents
from kshim.core.stack import Stack
from kshim.errors import KshimError
from kshim.hooks import policy
from kshim.matrix import cases, freshness, grid, reports, results, runner, stacks
from kshim.matrix.cases import Case
from kshim.matrix.results import Cell, Results
from kshim.matrix.stacks import Recipe
from kshim.rules import catalog

_WRITERS = {"junit": reports.junit, "markdown": reports.markdown, "html": reports.html}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_globs = partial(add, action="append", metavar="GLOB")
    add_file, add_folder = (partial(add, type=Path, metavar=kind) for kind in ("FILE", "DIR"))
    add_globs("--stack", help="only these stacks (repeatable)")
    add_globs("--rule", help="only the cases of these rules (repeatable)")
    add_globs("--case", help="only these cases, such as 'numba/control*' (repeatable)")
    add("--here", action="store_true", help="test this Python's hosts and build no stack")
    add("--shard", type=_shard, default=(1, 1), metavar="K/N", help="run the Kth of N parts")
    add_file("--results", help="add each cell to this JSON file as it ends")
    add("--resume", action="store_true", help="skip the cells that --results holds, unless stale")
    add_file("--merge", nargs="+", help="run nothing; join these results and report them")
    add("--recorded", action="store_true", help="run nothing; report the results that ship with kshim")
    add("--timeout", type=float, default=runner.TIMEOUT, metavar="SECONDS", help="for one run of a case")
    add_file("--stacks", default=stacks.DECLARED, help="other stack declarations")
    add_folder("--cases", action="append", default=[], help="more cases, in a folder a host")
    add_folder("--build-dir", default=Path(".stacks"), help="where stacks are built")
    for name in _WRITERS:
        add_file(f"--{name}", help=f"write the {name} report")
    add_json(parser)


def _shard(text: str) -> tuple[int, int]:
    part, _, whole = (word.strip() for word in text.partition("/"))
    if not (part.isdecimal() and whole.isdecimal() and 1 <= int(part) <= int(whole)):
        raise argparse.ArgumentTypeError(f"{text!r} is not K/N with K from 1 to N")
    return int(part), int(whole)


def run(args: argparse.Namespace) -> int:
    if args.resume and not args.results:
        raise KshimError("--resume needs --results FILE")
    stored = results.load(args.results) if args.results and args.results.exists() else Results()
    broken: list[str] = []
    if args.merge or args.recorded:
        seen = results.merge(map(results.load, [results.RECORDED] * args.recorded + (args.merge or [])))
        if args.results:
            results.save(args.results, results.merge([stored, seen]))
    else:
        seen = _run_plan(args, stored, broken)

    for name, writer in _WRITERS.items():
        if getattr(args, name):
            documents.write_text(getattr(args, name), writer(seen))
    if args.json:
        print(results.to_json(seen), end="")
    else:
        _print(seen)
    for message in broken:
        progress(f"kshim: {message}")
    return 1 if seen.failures() else 2 if broken else 0


def _plan(args: argparse.Namespace) -> list[tuple[Recipe, Case]]:
    recipes = (
        [Recipe(f"here-{host}", host) for host in hooks.importable()]
        if args.here
        else stacks.load(args.stacks)
    )
    for folder in args.cases:
        if not folder.is_dir():
            raise KshimError(f"{folder}: no such folder")
    chosen = cases.load(policy.bugs(), args.cases)
    stack_ids = _matching("stack", args.stack, [recipe.id for recipe in recipes])
    names = _matching("case", args.case, [case.name for case in chosen])
    if args.rule:
        rules = {rule for globs in args.rule for glob in globs.split(",") for rule in catalog.matching(glob)}
        chosen = [case for case in chosen if any(bug.rule in rules for bug in case.bugs)]
    plan = [(r, c) for r in recipes for c in chosen if r.id in stack_ids and c.name in names and r.runs(c)]
    if not plan:
        raise KshimError("no case is left for the chosen stacks" if recipes else "no host is installed")
    # Neighbouring cells share a stack, so that each runner builds few.
    part, whole = args.shard
    return plan[len(plan) * (part - 1) // whole : len(plan) * part // whole]


def _matching(what: str, globs: Sequence[str] | None, names: Sequence[str]) -> set[str]:
    found = set() if globs else set(names)
    for glob in (glob.strip().lower() for each in globs or () for glob in each.split(",")):
        named = {name for name in names for each in (glob, f"*/{glob}") if fnmatchcase(name.lower(), each)}
        if not named:
            raise KshimError(documents.unknown(what, glob, names))
        found |= named
    return found


def _run_plan(args: argparse.Namespace, stored: Results, broken: list[str]) -> Results:
    plan, seen = _plan(args), Results()
    for recipe in {recipe.id: recipe for recipe, _ in plan}.values():
        todo = []
        for case in (case for each, case in plan if each is recipe):
            earlier = stored.cells.get((recipe.id, case.name))
            if args.resume and earlier and _is_up_to_date(earlier, case, stored.stacks[recipe.id]):
                seen.add(stored.stacks[recipe.id], earlier)
            else:
                todo.append(case)
        for stack, cell in _run_stack(args, recipe, todo, stored, broken) if todo else ():
            seen.add(stack, cell)
            if args.results:
                stored.add(stack, cell)
                results.save(args.results, stored)
            progress(f"[{len(seen.cells)}/{len(plan)}] {cell.stack} {cell.case}: {cell.verdict}")
    return seen


def _is_up_to_date(cell: Cell, case: Case, stack: Stack) -> bool:
    tables = tuple(bug.id for bug in case.bugs), runner.is_gated(case, stack)
    is_same = (cell.bugs, cell.gated) == tables and cell.source in ("", case.digest)
    return bool(cell.unpatched) and is_same and not freshness.is_stale(case.host, cell)


def _run_stack(
    args: argparse.Namespace, recipe: Recipe, todo: Sequence[Case], stored: Results, broken: list[str]
) -> Iterator[tuple[Stack, Cell]]:
    progress(f"preparing {recipe.id}")
    where = None
    try:
        where = (
            runner.Environment(recipe.id, recipe.host) if args.here else stacks.build(recipe, args.build_dir)
        )
        stack = runner.describe(where)[0]
    except (runner.Unavailable, KshimError) as error:
        # A declared stack whose needs are met should work. A host that is merely installed may lack a device.
        if isinstance(error, KshimError) or (where and not args.here):
            broken.append(f"{recipe.id} should work here, but: {error}")
        yield from ((Stack(recipe.host), runner.unavailable(recipe.id, case, str(error))) for case in todo)
    else:
        is_known = args.resume and stored.stacks.get(recipe.id) == stack
        earlier = [cell for cell in stored.cells.values() if is_known and cell.stack == recipe.id]
        yield from ((stack, cell) for cell in runner.run(where, stack, todo, args.timeout, earlier))


def _print(seen: Results) -> None:
    for each in grid.grids(seen):
        print_table([each.host, *each.stacks], each.labels())
        print()
    reasons = {(cell.stack, cell.reason) for cell in seen.cells.values() if cell.verdict == "unavailable"}
    for stack, reason in sorted(reasons):
        print(printable(f"unavailable on {stack}: {reason}"))
    for cell in seen.failures():
        print(printable(f"{cell.verdict}: {cell.case} on {cell.stack}: {cell.reason}"))
        print(printable(reports.account(cell)), end="\n\n")
    if stale := freshness.notice(seen):
        print(printable(stale))
    print(grid.tally(seen))
