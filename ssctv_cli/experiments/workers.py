"""Where trials run: in this process, in local processes, or on a Dask cluster.

Not joblib, whose pool fails whole when one worker dies and cannot tell which trial killed it.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from multiprocessing.connection import wait as wait_for_pipes
from typing import Any, TypeVar

from ssctv_cli.core.dask_client import connect
from ssctv_cli.errors import InputError

Job = TypeVar("Job")
KILLED = "killed its worker every time (out of memory?)"
_MAX_DEATHS = 3
log = logging.getLogger(__name__)


@contextmanager
def spread(
    work: Callable[[Any], Any],
    prepare: Callable[[Job], Any],
    jobs: Iterable[Job],
    processes: int,
    scheduler: str | None = None,
) -> Iterator[Iterator[tuple[Job, Any]]]:
    """Each job as it ends, with `work(prepare(job))`, or None if it keeps killing workers.

    Jobs are prepared just in time, so that only a few of them hold data at once. The workers are
    closed with the block: left to the garbage collector, their pipes can be closed twice.
    """
    waiting = deque(jobs)

    def as_they_end(workers: _Processes | _Cluster) -> Iterator[tuple[Job, Any]]:
        running: dict[Future[Any], Job] = {}
        while waiting or running:
            for _ in range(min(len(waiting), workers.capacity() - len(running))):
                job = waiting.popleft()
                running[workers.submit(work, prepare(job))] = job
            for future in wait(running, timeout=5, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), workers.result(future)

    if not waiting or (processes == 1 and not scheduler):
        yield ((job, work(prepare(job))) for job in waiting)
    else:
        with closing(_Cluster(scheduler) if scheduler else _Processes(processes)) as workers:
            yield as_they_end(workers)


class _Processes:
    """A pool of one process a slot, so that a death costs only that process's own job."""

    def __init__(self, count: int) -> None:
        self.lifeline, self.held_end = multiprocessing.Pipe(duplex=False)
        self.idle = [self._start() for _ in range(count)]
        self.busy: dict[Future[Any], tuple[ProcessPoolExecutor, tuple[Any, ...]]] = {}

    def _start(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, context, _follow_parent, (self.lifeline,))

    def capacity(self) -> int:
        """How many jobs may be under way."""
        return len(self.idle) + len(self.busy)

    def submit(self, *call: Any) -> Future[Any]:
        """Start a job in an idle process."""
        pool = self.idle.pop()
        try:
            future = pool.submit(*call)
        except BrokenProcessPool:  # it died while idle
            pool.shutdown()
            pool = self._start()
            future = pool.submit(*call)
        self.busy[future] = pool, call
        return future

    def result(self, future: Future[Any]) -> Any:
        """The job's result, after reruns if its process died; None if it always did."""
        for deaths in range(1, _MAX_DEATHS + 1):
            died = isinstance(future.exception(), BrokenProcessPool)
            pool, call = self.busy.pop(future)
            self.idle.append(pool)
            if not died:
                return future.result()
            if deaths < _MAX_DEATHS:
                log.warning("a worker died; running its trial again")
                future = self.submit(*call)
        return None

    def close(self) -> None:
        """Wait for every pool: one left to wind down races with the interpreter's exit."""
        for pool in self.idle:
            pool.shutdown()
        self.held_end.close()
        for pool, _ in self.busy.values():
            pool.shutdown()


def _follow_parent(lifeline: Connection) -> None:
    """In a worker: end quietly on Ctrl-C, and at once if the main process lets go or is killed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        wait_for_pipes([lifeline])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    """An existing Dask cluster. Its scheduler reruns the jobs of a worker that dies."""

    def __init__(self, address: str) -> None:
        self.client = connect(address)
        self.submit = self.client.get_executor(pure=False).submit

    def capacity(self) -> int:
        """Two jobs a thread, so that no worker waits for its next one."""
        if self.client.status != "running":
            raise InputError("lost the Dask scheduler; finished trials are kept")
        return 2 * sum(self.client.nthreads().values()) + 1

    def result(self, future: Future[Any]) -> Any:
        """The job's result, or None if it kept killing workers."""
        from distributed import KilledWorker

        if future.cancelled():
            raise InputError("the Dask scheduler dropped a trial; finished trials are kept")
        if isinstance(future.exception(), KilledWorker):
            return None
        if future.exception():  # `work` catches a method's errors, so this is the cluster's
            raise InputError(f"a Dask worker could not run ssctv: {future.exception()!r}")
        return future.result()

    def close(self) -> None:
        """Leave the cluster running."""
        self.client.close()
