"""Dask distributed: cure the workers of a cluster, and gather their journals."""

from dataclasses import replace
from typing import Any

from distributed import WorkerPlugin

from kshim import hooks
from kshim.core import journal, settings
from kshim.core.journal import Event


class _Plugin(WorkerPlugin):  # type: ignore[misc]
    """Unpickling this imports kshim. The scheduler hands it to each worker that joins later."""

    name = "kshim"

    def __init__(self) -> None:
        self.client_settings = settings.current()

    def setup(self, worker: Any) -> None:
        # Paths belong to the client's machine, so the worker keeps its own.
        chosen = {
            name: getattr(self.client_settings, name) for name in ("enable", "disable", "only", "strict")
        }
        merged = replace(settings.current(), **{name: value for name, value in chosen.items() if value})
        hooks.refresh(lambda: settings.use(merged))


def cure_workers(client: Any) -> None:
    """Import kshim on every worker of the cluster, now and as more join, with this process's rules."""
    if hooks.installed():
        client.register_plugin(_Plugin())


def worker_events(client: Any) -> dict[str, list[Event]]:
    """The journal of each worker that is alive, by its address."""
    return dict(client.run(journal.events))
