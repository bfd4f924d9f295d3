"""Read and write `compat/reports.toml`."""

import sys
from typing import Any

import tomli_w

from tools.records import ROOT

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PATH = ROOT / "compat/reports.toml"
Report = dict[str, Any]
KEYS = ("link", "kind", "summary", "wrong_on", "not_on", "rule", "reason", "note")
REASONS = {
    "documented": "Numba's own documents announce the difference",
    "program": "the program has a race, or relies on what Python or NumPy leaves open",
    "numpy": "the difference is only in rounding, or NumPy itself overflows",
    "no cure yet": "there is no cure yet",
}
BY_DESIGN = ("documented", "program", "numpy")
_HEADING = "# Reports of silent wrong results. docs/compat-tables.md explains the keys.\n"


def read() -> dict[str, Report]:
    """By the number of the report."""
    return {
        each["link"].rpartition("/")[2]: each for each in tomllib.loads(PATH.read_text("utf-8"))["report"]
    }


def _line(key: str, value: str | list[str]) -> str:
    if isinstance(value, str):
        return tomli_w.dumps({key: value})
    return f"{key} = {value}\n".replace("'", '"')


def write(reports: dict[str, Report]) -> None:
    entries = ("".join(_line(key, each[key]) for key in KEYS if each.get(key)) for each in reports.values())
    PATH.write_text("\n[[report]]\n".join([_HEADING, *entries]), "utf-8")
