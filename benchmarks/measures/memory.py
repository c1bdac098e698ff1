"""The memory of a server's processes. A database server's is left out, for every tool."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

SAMPLE_SECONDS = 1.0  # Reading PSS walks the page tables, which slows the server.


@contextmanager
def peak_memory(pid: int) -> Iterator[dict[str, float]]:
    """Summed over the process and its descendants. Unlike RSS, PSS counts shared pages once."""
    peak = {"pss_mb": 0.0, "rss_mb": 0.0}
    done = threading.Event()

    def sample() -> None:
        while not done.wait(SAMPLE_SECONDS):
            _raise_peak(peak, pid)

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
    _raise_peak(peak, pid)


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def _raise_peak(peak: dict[str, float], pid: int) -> None:
    sizes = []
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_full_info())
    peak["pss_mb"] = max(peak["pss_mb"], sum(size.pss for size in sizes) / 1e6)
    peak["rss_mb"] = max(peak["rss_mb"], sum(size.rss for size in sizes) / 1e6)
