"""What a process of `replay` can be asked to do."""

import os
import pickle
import runpy
import sys
import tempfile
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from kshim import verify
from kshim.verify import judge
from kshim.verify.replay import Outcome


def _load(script: str) -> dict[str, Any]:
    home = Path(script).parent
    sys.path[:0] = [
        p for p in (home / "search-path.txt").read_text("utf-8").splitlines() if p not in sys.path
    ]
    return dict(pickle.loads((home / "data.pickle").read_bytes()))


def repeat(
    scripts: Sequence[str], texts: dict[str, str] | None = None, serial: Sequence[Any] = ()
) -> Outcome:
    """Repeat calls of one kernel. `texts` replace its files; `serial` names functions by file and line."""
    kernel = None
    for index, script in enumerate(scripts):
        data: dict[str, Any] = {**_load(script), "kernel": kernel}
        if texts:
            _edit(data, texts, serial)
        try:
            got = judge.observed(*import_module(f"kshim.verify.launchers.{data['launcher']}").run(data))
        except Exception as error:
            if data["expected"].keys() != judge.RAISED.keys():
                return Outcome("error", index, got=judge.named(error))
            got = judge.RAISED
        want, tolerance = ({path: pair[at] for path, pair in data["expected"].items()} for at in (0, 1))
        found = judge.first_difference(got, want, tolerance)
        if found := found or (judge.first_other_type(got, want) if data["checks_types"] else None):
            return Outcome("wrong", index, *found)
        kernel = data["kernel"]
    return Outcome("right")


def _edit(data: dict[str, Any], texts: dict[str, str], serial: Sequence[Any]) -> None:
    """Edits keep each line's number, so a function is found again by its name and first line."""
    from kshim.verify import interpreter

    callees = interpreter.survey(data["function"]).dispatchers
    functions = [(interpreter.python_of(each), getattr(each, "targetoptions", {})) for each in callees]
    edited = {
        (file, code.co_firstlineno, code.co_name): code
        for file, text in texts.items()
        for code in interpreter.inner_codes(compile(text, file, "exec"))
    }
    for function, options in [(data["function"], data.get("options", {})), *functions]:
        old = function.__code__
        function.__code__ = edited.get((old.co_filename, old.co_firstlineno, old.co_name), old)
        if [old.co_filename, old.co_firstlineno] in serial:
            options["parallel"] = False


def sources(script: str) -> Outcome:
    return Outcome("right", value=_load(script).get("sources", {}))


def as_program(script: str) -> Outcome:
    from kshim.verify import programs

    return Outcome("right", value=programs.parts_of(_load(script)))


def check_program(text: str) -> Outcome:
    """Judge a program that defines `kernel` and `arguments`, as a watched call would be judged."""
    from kshim.verify import numba

    with tempfile.TemporaryDirectory(prefix="kshim-") as folder:
        budget = verify.Budget(folder, seconds=1)
        os.environ.update(budget.variable())
        numba.install()
        Path(folder, "program.py").write_text(text, "utf-8")
        program = runpy.run_path(os.path.join(folder, "program.py"), run_name="program")
        kernel, arguments = program["kernel"], program["arguments"]()
        subject = numba.Subject(kernel, arguments, {}, None)
        call = subject.before()
        verdict = judge.judge(call, subject.after(kernel(*arguments)), budget)
    is_wrong = verdict.where and not verdict.doubt and not verdict.excuse
    return Outcome("wrong" if is_wrong else "right", 0, verdict.where, verdict.got, verdict.want)
