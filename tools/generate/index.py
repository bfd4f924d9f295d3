"""Read what each rule's module declares, into the index that lets kshim import a rule only when it is due."""

import ast
import json
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from pathlib import Path
from typing import Any

from kshim.core import documents
from kshim.core.cures import GROUPS, Override, name_of
from kshim.errors import KshimError

FOLDER = documents.PACKAGE / "rules"
PATH = FOLDER / "index.json"
_OPTIONS = ("EARLY", "BY_DESIGN", "CURED_BY_A_COPY", "BY_RELEASE", "MOVES_BARRIERS")
_BY_RELEASE = ("numba.language.", "numba.library.")
"""Faults in these folders lie in Numba's Python source, unless a rule says otherwise."""
_PARAGRAPHS = ("\nBefore::\n", "\nAfter::\n", "\n\nTo avoid it: ")


def homes() -> Iterator[tuple[Path, dict[str, ast.expr]]]:
    """Each module that declares an `ID`, with the expressions that it assigns to names."""
    for path in sorted(FOLDER.rglob("*.py")):
        tree = ast.parse(path.read_bytes(), path)
        assignments = (each for each in tree.body if isinstance(each, ast.Assign))
        values = {t.id: each.value for each in assignments for t in each.targets if isinstance(t, ast.Name)}
        if "ID" in values:
            for paragraph in _PARAGRAPHS:
                if paragraph not in (ast.get_docstring(tree) or ""):
                    raise KshimError(f"{path}: its docstring has no paragraph {paragraph.strip()!r}")
            yield path, values


def module_of(path: Path) -> str:
    return ".".join(path.relative_to(FOLDER).with_suffix("").parts).removesuffix(".__init__")


def _modules(path: Path, cures: ast.expr | None) -> dict[str, str]:
    """`CURES` is for the host that the folder names, or is a dict. A file `on_HOST.py` has its own."""
    home = module_of(path)
    if isinstance(cures, ast.Dict):
        found = {ast.literal_eval(key): home for key in cures.keys if key}
    else:
        found = {home.partition(".")[0].replace("_", "-"): home} if cures else {}
    apart = sorted(path.parent.glob("on_*.py")) if path.name == "__init__.py" else []
    return found | {each.stem.removeprefix("on_").replace("_", "-"): module_of(each) for each in apart}


def _overrides(module: str) -> dict[str, Any]:
    cures = import_module(f"kshim.rules.{module}").CURES
    if not all(isinstance(each, Override) for each in cures):
        raise KshimError(f"{module}: a rule with an Override is loaded late, and so can have no other cure")
    return {"functions": sorted({name_of(each.function) for each in cures})}


def ordered(after: dict[str, set[str]]) -> list[str]:
    """By name, as far as the rules' `AFTER` allows."""
    for rule, earlier in after.items():
        for other in earlier - after.keys():
            raise KshimError(f"{rule}: AFTER: {documents.unknown('rule', other, after)}")
    sorter, ready, order = TopologicalSorter(after), list[str](), []
    try:
        sorter.prepare()
    except CycleError as error:
        raise KshimError(f"these rules each act after the last: {', '.join(error.args[1])}") from None
    while ready := sorted([*ready, *sorter.get_ready()]):
        order.append(ready.pop(0))
        sorter.done(order[-1])
    return order


def text() -> str:
    entries: dict[str, dict[str, Any]] = {}
    after: dict[str, set[str]] = {}
    for path, values in homes():
        said = {n: ast.literal_eval(values[n]) for n in ("ID", "GROUP", "AFTER", *_OPTIONS) if n in values}
        rule, group, home = said["ID"], said.get("GROUP", ""), module_of(path)
        if home.rpartition(".")[2] != rule.replace("-", "_"):
            raise KshimError(f"{path}: a module is named for its rule, {rule}")
        if group not in GROUPS:
            raise KshimError(f"{path}: {documents.unknown('group', group, GROUPS)}")
        entry = entries.setdefault(rule, {"group": group, "homes": [], "modules": {}})
        if entry["group"] != group:
            raise KshimError(f"{path}: another module puts {rule} in the group {entry['group']}")
        entry["homes"].append(home)
        entry["modules"] |= _modules(path, values.get("CURES"))
        said.setdefault("BY_RELEASE", home.startswith(_BY_RELEASE))
        entry |= {name.lower(): said[name] for name in _OPTIONS if said.get(name)}
        if "Override" in ast.dump(values.get("CURES", ast.Pass())):
            entry |= _overrides(home)
        after.setdefault(rule, set()).update(said.get("AFTER", ()))
    lines = (f"{json.dumps(rule)}: {json.dumps(entries[rule])}" for rule in ordered(after))
    return "{\n" + ",\n".join(lines) + "\n}\n"
