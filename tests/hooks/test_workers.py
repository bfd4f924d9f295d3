"""Kernels compiled in workers. Each program starts them from `python -c`, so no worker re-runs its import."""

import pytest

import kshim

pytestmark = pytest.mark.host("numba")

LIBRARY = """
def answer(_=None):
    import numba, numpy as np
    return int(numba.njit(lambda a: a.flat[-1])(np.arange(12)[4:10].reshape(2, 3)))
"""


@pytest.fixture
def run(python, tmp_path):
    (tmp_path / "library.py").write_text(LIBRARY)
    return lambda code, **env: python(
        ["-c", f"from library import answer\n{code}"], PYTHONPATH=tmp_path, **env
    )


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(run, method, tmp_path):
    code = f"import kshim, multiprocessing as m; print(m.get_context({method!r}).Pool(1).apply(answer))"
    assert run(code, KSHIM_JOURNAL="journal").stdout == "9\n"
    assert [event.rule for event in kshim.gather(tmp_path / "journal")] == ["negative-flat-index"]


def test_joblib(run):
    pytest.importorskip("joblib")
    code = "import kshim, joblib; print(joblib.Parallel(2)(joblib.delayed(answer)() for _ in range(2)))"
    assert [run(code, KSHIM=on).stdout for on in (0, 1)] == ["[3, 3]\n", "[9, 9]\n"]


def test_dask_workers_that_join_later(run):
    pytest.importorskip("distributed")
    code = """
import subprocess, sys
from distributed import Client, LocalCluster

def join():
    # Started as on another machine: it inherits nothing from this process.
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
    workers.append(subprocess.Popen(command))
    client.wait_for_workers(len(workers))

workers = []
cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
with cluster, Client(cluster) as client:
    try:
        join()
        print(*client.run(answer).values())
        import kshim.dask
        kshim.dask.cure_workers(client)
        join()
        print(*client.run(answer).values())
        print(*(events[-1].rule for events in kshim.dask.worker_events(client).values()))
    finally:
        for worker in workers:
            worker.kill()
"""
    done = run(code)
    assert done.stdout.splitlines() == ["3", "9 9", "negative-flat-index negative-flat-index"], done.stderr


def test_processes_that_share_a_cache_a_dump_and_a_journal_folder(python, tmp_path):
    """Half of them run without kshim, and all save the same function at the same moment."""
    program = """
        import multiprocessing, numba, numpy as np

        def last(a):
            return a.flat[-1]

        def work(number):
            if number % 2:
                import kshim
            own = lambda a: a.flat[-1] + number
            own.__qualname__ = f"own{number}"
            shared, a = numba.njit(cache=True)(last), np.arange(12)[4:10].reshape(2, 3)
            numba.njit(own)(a)
            together.wait()
            return int(shared(a)), len(shared.stats.cache_hits)

        fork = multiprocessing.get_context("fork")
        together = fork.Barrier(6)
        got, hits = zip(*fork.Pool(6).map(work, range(6), chunksize=1))
        print(*got)
        print(*hits)
    """
    cold, warm = (python(program, KSHIM_DUMP="dump", KSHIM_JOURNAL="journal") for _ in range(2))
    assert cold.stdout.splitlines()[0] == "3 9 3 9 3 9", cold.stderr
    assert warm.stdout.splitlines() == ["3 9 3 9 3 9", "1 1 1 1 1 1"], warm.stderr
    kernels = {"__main__.last", *(f"__main__.own{number}" for number in (1, 3, 5))}
    assert {event.kernel for event in kshim.gather(tmp_path / "journal")} == kernels
    diffs = [path.read_text() for path in (tmp_path / "dump").glob("*.diff")]
    assert len(diffs) >= len(kernels) and all("_from_start" in diff for diff in diffs)
