"""Where jobs run: this process, worker processes of one core each, or a Dask cluster. Each is an Executor."""

import multiprocessing
import os
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from alight import __version__
from alight.errors import AlightError, needs_extra

_CONNECT_S, _FIRST_WORKER_S = 10, 60


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def workers(cluster: str | None) -> AbstractContextManager[Executor]:
    """The Dask scheduler at this address or, without one, this machine's cores."""
    return _dask(cluster) if cluster is not None else every_core()


def every_core() -> AbstractContextManager[Executor]:
    """With only one core, a worker would add its start and nothing else."""
    return worker_pool(0 if core_count() == 1 else None)


@contextmanager
def worker_pool(count: int | None = None) -> Iterator[Executor]:
    """`count` workers, or one for each core. With none, each job runs as it is submitted."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # read by the workers as they start
    context = multiprocessing.get_context("spawn")
    pool = _Inline() if count == 0 else ProcessPoolExecutor(count or core_count(), context, _die_with_the_parent)
    try:
        yield pool
    except BrokenProcessPool as error:
        raise AlightError("A worker process died, perhaps for want of memory. Free some, and run again.") from error
    except BaseException:
        for worker in getattr(pool, "_processes", {}).values():  # or shutting down would wait for their jobs
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


class _Inline(Executor):
    def submit(self, job: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future:
        future: Future = Future()
        future.set_result(job(*arguments, **options))
        return future


def _die_with_the_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    """The scheduler gives a dead worker's jobs to the others."""
    with needs_extra("cluster"):
        from distributed import Client, KilledWorker

    if not (parts := re.fullmatch(r"(?:tcp://|tls://)?([\w.-]+):(\d{1,5})", address)):
        raise AlightError(f"{address!r} is no Dask scheduler's address. Give it as tcp://HOST:PORT.")
    try:
        socket.create_connection((parts[1], int(parts[2])), _CONNECT_S).close()  # Dask takes half a minute to give up
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, TypeError) as error:
        raise AlightError(f"No Dask scheduler answers at {address}: {error}. Use the address it prints.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError as error:
            raise AlightError(f"{address} has no workers. Start some: dask worker {address} --nthreads 1") from error
        for worker, version in client.run(lambda: __import__("alight").__version__, on_error="return").items():
            if version != __version__:
                raise AlightError(f"The worker {worker} lacks Alight {__version__} ({version}). Install it there.")
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise AlightError(f"The cluster lost a job. See its logs, and run again. {error}") from error
