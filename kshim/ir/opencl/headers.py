"""The headers that a program may include, found without a preprocessor."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kshim.ir.opencl.options import include_folders
from kshim.ir.source import SIZE_LIMIT

_GAP = r"(?:[ \t]|\\\r?\n)*"
_INCLUDE = re.compile(rf'(#{_GAP}include\b|__has_include{_GAP}\(){_GAP}(?:"([^"\n]+)"|<([^>\n]+)>)?')
_DISGUISES = re.compile(r"\?\?[=/]|%:|#[ \t]*(?:/\*|import\b|include_next\b)|__has_include")


@dataclass(frozen=True)
class Sources:
    """A program's `-D` options, its text and its headers, with continued lines joined.

    Conditions are not evaluated, so there may be more headers here than the compiler reads.
    """

    text: str
    is_complete: bool
    """False if an `#include` names its file in a way that only a preprocessor can follow."""
    lacks_a_header: bool
    headers: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The text of each, by its path."""
    found: Mapping[tuple[str, str, str], str] = field(default_factory=dict, compare=False)
    """The path that an `#include` leads to, by the folder of its file and its name in quotes or brackets."""
    homes: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The folder in which each header was found. For a symbolic link that is not the folder of its path."""

    @property
    def visible(self) -> str | None:
        """Text with every word of the program, or None if joined tokens or unseen headers may add some."""
        return self.text if self.is_complete and not self.lacks_a_header and "##" not in self.text else None

    def restored(self, text: str, folder: str, now: "Sources") -> str:
        """Write the headers into a folder as they were read, and give the text that includes those."""
        copies = {path: os.path.join(folder, f"{number}.h") for number, path in enumerate(self.headers)}

        def redirected(contents: str, home: str) -> str:
            def directive(match: re.Match[str]) -> str:
                key = home, match[2] or "", match[3] or ""
                if key in self.found:
                    copy = copies[self.found[key]]
                elif key in now.found and match[1].startswith("__has_include"):
                    copy = os.path.join(folder, "absent.h")
                else:
                    return match[0]
                return f'{match[0][: match.start(2 if match[2] else 3) - match.start() - 1]}"{copy}"'

            return _INCLUDE.sub(directive, contents)

        for path, copy in copies.items():
            with open(copy, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
                file.write(redirected(self.headers[path], self.homes[path]))
        return redirected(text, ".")


def gather(text: str, options: Sequence[str]) -> Sources:
    folders = [".", *include_folders(options)]
    defined = [f"#define {one[2:].replace('=', ' ', 1)}" for one in options if one.startswith("-D")]
    parts, pending = defined, [(text, ".")]
    seen: dict[str, str] = {}
    firsts: dict[tuple[str, str, str], str] = {}
    homes: dict[str, str] = {}
    is_complete, lacks_a_header = True, False
    for contents, home in pending:
        parts.append(contents.replace("\\\r\n", "").replace("\\\n", ""))
        is_complete &= not _DISGUISES.search(parts[-1])
        for _, quoted, angled in _INCLUDE.findall(parts[-1]):
            paths = [os.path.join(one, quoted or angled) for one in ([home, *folders] if quoted else folders)]
            found = list(filter(os.path.isfile, paths))
            is_complete &= bool(quoted or angled)
            lacks_a_header |= not found
            for named in found:
                path = os.path.realpath(named)
                firsts.setdefault((home, quoted, angled), path)
                if path not in seen:
                    seen[path], homes[path] = _read(path), os.path.realpath(os.path.dirname(named))
                    pending.append((seen[path], homes[path]))
    return Sources("\n".join(parts), is_complete, lacks_a_header, seen, firsts, homes)


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read(SIZE_LIMIT)
    except OSError:
        # The parser names the file, if the program really includes it.
        return ""
