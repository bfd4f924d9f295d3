import pytest


@pytest.fixture(scope="session")
def queue():
    cl = pytest.importorskip("pyopencl")
    return cl.CommandQueue(cl.create_some_context(interactive=False))
