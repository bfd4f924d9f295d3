"""What the analyses of a function tell its lowering."""

from typing import Literal

from kshim.ir.notes import Note

OWNERS = Note[set[str]]("record_owners")
"""On a function: the variables that keep the arrays of its records alive."""
RECURSES = Note[bool]("recurses")
"""On a function's identity."""
ROOM = Note[Literal["own", "given"] | None]("room")
"""On a call, and on the builder that lowers it: a room of this function's, or that of its own caller."""
