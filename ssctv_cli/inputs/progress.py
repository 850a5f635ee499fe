"""Long work on many images, with a progress bar."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from tqdm import tqdm

Result = TypeVar("Result")
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_PATIENCE = 0.5  # seconds of work before a bar appears


def each(
    work: Callable[[int], Result], indices: Sequence[int], doing: str, threads: int
) -> Iterator[Result]:
    """The results of `work`, in order."""
    pool = ThreadPoolExecutor(threads)
    try:
        results = (pool.map if threads > 1 else map)(work, indices)
        yield from tqdm(results, doing, len(indices), unit="image", delay=_PATIENCE)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work that is done."""
    layout = "{l_bar}{bar}| [{elapsed}<{remaining}]"
    with tqdm(desc=doing, total=1000, bar_format=layout, delay=_PATIENCE) as bar:

        def advance(share: float) -> None:
            bar.update(round(bar.total * share) - bar.n)

        yield advance
