"""A report as SARIF 2.1.0, which code scanning shows on the lines of the source."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

import kshim
from kshim.core import documents
from kshim.rules import catalog
from kshim.verify import edits, wording
from kshim.verify.report import Report

_OWN_RULES = {
    "wrong-result": "A kernel's result differs from its reference, and no rule cures it.",
    "documented-difference": "Numba differs from NumPy here by design.",
    "not-checked": "A call of this kernel could not be checked.",
}


def write(report: Report, path: Path) -> None:
    results = [_result("not-checked", "note", r.reason, r.file, r.line) for r in report.unchecked]
    for label, level, findings, default in (
        ("WRONG", "error", report.findings, "wrong-result"),
        ("CURED", "warning", report.cured, ""),
        ("DOCUMENTED", "note", report.documented, "documented-difference"),
    ):
        for finding in findings:
            text = "\n".join([f"{label}: {finding.record.kernel}", *wording.explanation(label, finding)])
            for statement in wording.statements(finding):
                # A line of an OpenCL program is in no file, so the call that builds it stands in.
                at = statement if statement.file else finding.record
                results.append(_result(next(iter(finding.rules), default), level, text, at.file, at.line))
    rules = [
        {"id": rule, "shortDescription": {"text": _OWN_RULES.get(rule) or catalog.summary(rule)}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    run = {
        "tool": {"driver": {"name": "kshim", "version": kshim.__version__, "rules": rules}},
        "results": results,
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    documents.write_text(path, json.dumps(document, indent=2) + "\n")


def _result(rule: str, level: str, text: str, file: str, line: int) -> dict[str, Any]:
    path, root = Path(file).resolve(), edits.root()
    uri = quote(path.relative_to(root).as_posix()) if path.is_relative_to(root) else path.as_uri()
    location = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(line, 1)}}}
    # In a message, brackets would make a link and braces a placeholder.
    plain = text.translate({ord("["): r"\[", ord("]"): r"\]", ord("{"): "{{", ord("}"): "}}"})
    return {"ruleId": rule, "level": level, "message": {"text": plain}, "locations": [location]}
