from concurrent.futures import ThreadPoolExecutor

import pytest

import kshim
from kshim.core import journal


def test_memory_stays_bounded_and_keeps_the_latest():
    for number in range(10_000):
        journal.fired("a-rule", kernel=f"k{number}")
    assert len(kshim.events()) == journal.LIMIT
    assert kshim.events()[-1].kernel == "k9999"


def test_threads_lose_no_event():
    with journal.listening() as heard, ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: journal.note("a-rule", "", f"t{number}"), range(400)))
    assert len(heard) == 400


def test_processes_share_a_journal_and_a_dump_folder(python, tmp_path):
    program = """
        from multiprocessing import get_context
        from kshim.core import journal

        def work(number):
            for k in range(25):
                journal.fired("a-rule", kernel=f"../k<{number}>{k}", before="a", after="b")
                journal.fired("a-rule", kernel="same", before="a", after="b")

        if __name__ == "__main__":
            get_context("spawn").Pool(4).map(work, range(4), 1)
    """
    done = python(program, KSHIM_JOURNAL="journal", KSHIM_DUMP="dump")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(kshim.gather(tmp_path / "journal")) == 101
    assert len(list((tmp_path / "dump").iterdir())) == 3 * 101
    assert all(path.read_text().endswith("-a\n+b\n") for path in (tmp_path / "dump").glob("*.diff"))


def test_a_damaged_journal_is_named(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(kshim.KshimError, match="a.jsonl:1.*newer"):
        kshim.gather(tmp_path)
