"""Start a rule: its module, its table, a case and its test file.

    python -m tools.new_rule exact-remainders numba/library --group conformance

Each `TODO` in them marks what is left to write. The rule's tests fail until that is done.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from string import Template

from kshim.core import documents
from kshim.core.cures import GROUPS
from kshim.core.hosts import HOSTS
from kshim.core.settings import canonical

ROOT = Path(__file__).parents[1]
_TEMPLATES = Path(__file__).with_name("rule_template")
_HOST_OF = {"drivers": "pyopencl", "fallbacks": "numba"}
_CURES = {"drivers": '{"opencl-c": ()}', "fallbacks": '{"numba": ()}'}


def files(rule: str, folder: str, group: str) -> dict[Path, str]:
    name, top = rule.replace("-", "_"), folder.partition("/")[0]
    host = _HOST_OF.get(top, top.replace("_", "-"))
    case = f"{HOSTS[host].cases[0]}/{name}__example"
    words = {"rule": rule, "group": group, "host": host, "case": case, "cures": _CURES.get(top, "()")}
    words["default"] = str(group in ("miscompilation", "conformance")).lower()
    places = {
        "module": f"kshim/rules/{folder}/{name}.py",
        "table": f"compat/bugs/{top}/{name}.toml",
        "case": f"compat/cases/{case}.py",
        "test": f"tests/rules/{folder}/test_{name}.py",
    }
    texts = {path: documents.read_text(_TEMPLATES / f"{kind}.txt") for kind, path in places.items()}
    return {ROOT / path: Template(text).substitute(words) for path, text in texts.items()}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    places = (path.parent for path in ROOT.glob("kshim/rules/*/**/*.py") if path.name != "__init__.py")
    homes = (each for each in places if "ID = " not in documents.read_text(each / "__init__.py"))
    folders = {
        each.relative_to(ROOT / "kshim/rules").as_posix() for each in homes if "support" not in each.parts
    }
    parser.add_argument(
        "rule", type=canonical, metavar="ID", help="what is so with the rule, as in exact-stencils"
    )
    parser.add_argument("folder", choices=sorted(folders))
    parser.add_argument("--group", type=canonical, choices=list(GROUPS), required=True)
    args = parser.parse_args(argv)
    if not re.fullmatch(r"[a-z][a-z0-9-]*", args.rule) or args.rule in GROUPS:
        parser.error(f"{args.rule!r} cannot be an id: use letters, digits and '-', and no group's name")
    new = files(args.rule, args.folder, args.group)
    for path in filter(Path.exists, new):
        parser.error(f"{path.relative_to(ROOT)} exists")
    for path, text in new.items():
        documents.write_text(path, text)
        print(path.relative_to(ROOT), "written", flush=True)
    return subprocess.call([sys.executable, "-m", "tools.generate"], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
