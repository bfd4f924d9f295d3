"""The declared stacks, and their environments: uv builds them, with micromamba for drivers."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from kshim.core import documents
from kshim.core.documents import COMPAT
from kshim.core.hosts import HOSTS
from kshim.errors import KshimError
from kshim.matrix.cases import Case
from kshim.matrix.runner import Environment, Unavailable

FORMAT = 1
DECLARED = COMPAT / "stacks.toml"

_RUNTIME = ("packaging", "tomli", "libclang", "platformdirs", "msgspec")
"""What kshim's hooks and rules import. The package itself is linked in, so a stack never goes stale."""


@dataclass(frozen=True)
class Recipe:
    """`machines`, `programs` and `files` say where it can exist. `env` and `links` may name `{prefix}`."""

    id: str
    host: str
    pip: Sequence[str] = ()
    conda: Sequence[str] = ()
    python: str = ""
    machines: Sequence[str] = ()
    programs: Sequence[str] = ()
    files: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    conda_alone: Sequence[str] = ()
    """Packages to install without their dependencies."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The files to link into `{prefix}/links`, by their names there."""
    cases: Sequence[str] = ("*",)

    def runs(self, case: Case) -> bool:
        return case.host == self.host and any(fnmatchcase(case.name, glob) for glob in self.cases)


@dataclass(frozen=True)
class _File:
    format: int
    stack: list[dict[str, Any]]


def load(path: Path) -> list[Recipe]:
    document = documents.read_toml(path)
    documents.check_format(path, document, FORMAT)
    recipes = []
    for number, entry in enumerate(documents.converted(str(path), document, _File).stack, 1):
        where = f"{path}: stack {entry.get('id', number)!r}"
        recipes.append(recipe := documents.converted(where, entry, Recipe))
        if not re.fullmatch(r"\w[\w.+-]*", recipe.id):
            raise KshimError(f"{where}: key 'id': names a folder, so use letters, digits, '.', '+' and '-'")
        if recipe.host not in HOSTS:
            raise KshimError(f"{where}: key 'host': {documents.unknown('host', recipe.host, HOSTS)}")
    return recipes


def build(recipe: Recipe, folder: Path) -> Environment:
    """Build the stack unless it is there. Only `Unavailable` means that it cannot exist here."""
    if recipe.machines and platform.machine() not in recipe.machines:
        raise Unavailable(f"exists only on {', '.join(recipe.machines)}")
    lacking = [p for p in recipe.programs if not shutil.which(p)] + [
        f for f in recipe.files if not os.path.exists(f)
    ]
    if lacking:
        raise Unavailable(f"needs {', '.join(lacking)}")

    prefix = folder.resolve() / recipe.id
    python = prefix / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = prefix / "kshim-recipe"
    contents = repr(
        (recipe.pip, recipe.conda, recipe.python, _RUNTIME, *recipe.conda_alone, *recipe.links.items())
    )
    if not stamp.exists() or stamp.read_text() != contents:
        uv = _uv()
        _call(
            recipe,
            [uv, "venv", "--clear", "--no-project", "--python", recipe.python or sys.executable, prefix],
        )
        _call(recipe, [uv, "pip", "install", "-p", python, "--", *recipe.pip, *_RUNTIME])
        if recipe.conda or recipe.conda_alone:
            _install_conda(recipe, prefix / "conda")
        for name, target in recipe.links.items():
            (prefix / "links").mkdir(exist_ok=True)
            (prefix / "links" / Path(name).name).symlink_to(target.replace("{prefix}", str(prefix)))
        stamp.write_text(contents)

    # A folder that holds kshim alone: its real neighbours may be another environment's packages.
    link = prefix / "linked" / "kshim"
    if link.resolve() != documents.PACKAGE:
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(documents.PACKAGE, target_is_directory=True)
    env = {name: value.replace("{prefix}", str(prefix)) for name, value in recipe.env.items()}
    # uv compiles no bytecode, and without any a host takes seconds to import.
    env |= {"PYTHONPATH": str(link.parent), "PYTHONDONTWRITEBYTECODE": ""}
    return Environment(recipe.id, recipe.host, str(python), env)


def _install_conda(recipe: Recipe, prefix: Path) -> None:
    channel = ["--override-channels", "-c", "conda-forge"]
    _call(recipe, ["micromamba", "create", "-y", "-p", prefix, *channel, *recipe.conda])
    # The solver wants the dependencies to exist even under --no-deps, so such a package goes by its address.
    for package in recipe.conda_alone:
        answer = json.loads(_call(recipe, ["micromamba", "search", "--json", *channel, package]))
        found = answer["result"]["pkgs"]
        if not found:
            raise KshimError(f"{recipe.id} could not be built: conda-forge has no {package}")
        _call(recipe, ["micromamba", "install", "-y", "-p", prefix, found[0]["url"]])


def _uv() -> str:
    found = shutil.which("uv", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
    if not found:
        raise KshimError("building stacks needs uv: install kshim's 'matrix' extra, or use --here")
    return found


def _call(recipe: Recipe, command: Sequence[str | Path]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise KshimError(f"{recipe.id} could not be built: {' '.join(done.stderr.split())[-400:]}")
    return done.stdout
