"""Starting a long-lived process sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Solves hold BLAS to one thread, its idle threads would spin, and a process with threads cannot safely fork.
# Each library reads its variable as it loads. threadpoolctl cannot limit Apple's Accelerate at all.
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Keep the garbage collector away from what the block creates, during it and afterwards.

    What imports create lasts as long as the process, and searching it takes a fifth of their time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
