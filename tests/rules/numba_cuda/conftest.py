from tests.gpu import has_gpu  # noqa: F401
