"""Give the cores to separate pieces of work, which gains more than threads within each product."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` for each item, on as many threads as BLAS may use. BLAS has one meanwhile.

    So whatever limits BLAS limits this too, and calls within `work` start no further threads.
    """
    threads = min((pool["num_threads"] for pool in _blas().info()), default=1)
    if threads == 1:
        return [work(item) for item in items]
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
