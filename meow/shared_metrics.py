import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def shared_metrics() -> Iterator[None]:
    """Web processes started in the block keep their counters in one folder, so that any of them reports for all."""
    with tempfile.TemporaryDirectory(prefix="meow-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield
