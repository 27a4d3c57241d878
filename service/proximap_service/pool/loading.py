"""Starting a long-lived process sooner."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
