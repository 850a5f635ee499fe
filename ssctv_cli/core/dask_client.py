"""Reach a Dask cluster, or start one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ssctv_cli.errors import InputError

_CONNECT_SECONDS = 15
_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"
# Dask has glibc give freed memory back at once. Faulting it in again doubles a tile's time.
_REUSED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_MMAP_THRESHOLD_": 2**25}
log = logging.getLogger(__name__)


def connect(address: str) -> Any:
    """A client of the scheduler at `address`. Closing it leaves the cluster running."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs the `cluster` extra (Dask) installed") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    if not client.nthreads():
        log.info("waiting for a worker to join %s", address)
    return client


@contextmanager
def local_cluster(processes: int, cores: int) -> Iterator[Any]:
    """A client of workers on loopback, which end with this process even if it is killed."""
    import dask
    from distributed import Client, LocalCluster

    logging.getLogger("distributed").setLevel(logging.ERROR)  # or it narrates each connection
    environment = dask.config.get(_ENVIRONMENT) | _REUSED_MEMORY
    with dask.config.set({_ENVIRONMENT: environment, "distributed.worker.profile.enabled": False}):
        cluster = LocalCluster(
            n_workers=processes,
            threads_per_worker=1,
            env={"OPENCV_FOR_THREADS_NUM": str(cores // processes)},
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client
