"""The headers that a program may include, found without a preprocessor."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kshim.ir.opencl.options import include_folders
from kshim.ir.source import SIZE_LIMIT

_INCLUDE = re.compile(r'#[ \t]*include\b[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)?')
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

    @property
    def visible(self) -> str | None:
        """Text with every word of the program, or None if joined tokens or unseen headers may add some."""
        return self.text if self.is_complete and not self.lacks_a_header and "##" not in self.text else None

    def restored(self, text: str, folder: str) -> str:
        """Write the headers into a folder as they were read, and give the text that includes those."""
        copies = {path: os.path.join(folder, f"{number}.h") for number, path in enumerate(self.headers)}

        def redirected(contents: str, home: str) -> str:
            def directive(match: re.Match[str]) -> str:
                path = self.found.get((home, match[1] or "", match[2] or ""))
                return f'#include "{copies[path]}"' if path else match[0]

            return _INCLUDE.sub(directive, contents)

        for path, copy in copies.items():
            with open(copy, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
                file.write(redirected(self.headers[path], os.path.dirname(path)))
        return redirected(text, ".")


def gather(text: str, options: Sequence[str]) -> Sources:
    folders = [".", *include_folders(options)]
    defined = [f"#define {one[2:].replace('=', ' ', 1)}" for one in options if one.startswith("-D")]
    parts, pending = defined, [(text, ".")]
    seen: dict[str, str] = {}
    firsts: dict[tuple[str, str, str], str] = {}
    is_complete, lacks_a_header = True, False
    for contents, home in pending:
        parts.append(contents.replace("\\\r\n", "").replace("\\\n", ""))
        is_complete &= not _DISGUISES.search(parts[-1])
        for quoted, angled in _INCLUDE.findall(parts[-1]):
            paths = [os.path.join(folder, quoted or angled) for folder in (home, *folders)]
            found = [os.path.realpath(path) for path in paths if os.path.isfile(path)]
            is_complete &= bool(quoted or angled)
            lacks_a_header |= not found
            for path in found:
                firsts.setdefault((home, quoted, angled), path)
                if path not in seen:
                    seen[path] = _read(path)
                    pending.append((seen[path], os.path.dirname(path)))
    return Sources("\n".join(parts), is_complete, lacks_a_header, seen, firsts)


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            return file.read(SIZE_LIMIT)
    except OSError:
        # The parser names the file, if the program really includes it.
        return ""
