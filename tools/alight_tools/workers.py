"""Worker processes, each kept to one core."""

import multiprocessing
import os
from concurrent.futures import Executor, ProcessPoolExecutor


def worker_pool(count: int | None = None) -> Executor:
    """`count` workers, or one for each core."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # read by the workers as they start
    return ProcessPoolExecutor(count, mp_context=multiprocessing.get_context("spawn"))
