import time

PATIENCE = 20  # seconds; only a failing test waits this long


def eventually(probe, patience=PATIENCE):
    """The first true value that `probe` returns."""
    deadline = time.monotonic() + patience
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still {value!r} after {patience} s"
        time.sleep(0.02)
    return value
