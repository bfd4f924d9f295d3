"""What fired on which kernel. Programs read the events, and rules of other packages report to it."""

from kshim.core.journal import (
    FORMAT,
    LIMIT,
    Action,
    Event,
    compiling,
    complain,
    current_kernel,
    events,
    fired,
    gather,
    listening,
    logger,
    note,
    problem,
)

__all__ = [
    "FORMAT",
    "LIMIT",
    "Action",
    "Event",
    "compiling",
    "complain",
    "current_kernel",
    "events",
    "fired",
    "gather",
    "listening",
    "logger",
    "note",
    "problem",
]
