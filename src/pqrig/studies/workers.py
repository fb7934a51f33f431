"""Makes calls in this process, on all cores, an executor or a cluster, with results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    ProcessPoolExecutor,
)
from importlib import metadata
from typing import Any, Protocol, TypeVar, runtime_checkable

from pqrig.errors import Error
from pqrig.schemes import binding
from pqrig.studies import sim_options


@runtime_checkable
class Cluster(Protocol):
    """A Dask client, which need not be installed.

    It is used directly: its executor waits for ever if the scheduler dies during a fetch.
    """

    @property
    def submit(self) -> Callable[..., Any]: ...

    @property
    def get_executor(self) -> Callable[..., Any]: ...


Jobs = int | Executor | Cluster | None

_AHEAD = 2000  # calls handed out and not yet recorded: it bounds memory, and the cores kept busy
_Result = TypeVar("_Result")


def checked(jobs: Jobs) -> Jobs:
    if jobs is None or isinstance(jobs, Executor | Cluster):
        return jobs
    return sim_options.at_least_one(jobs, "jobs")


def in_order(calls: Sequence[Callable[[], _Result]], jobs: Jobs) -> Generator[_Result, None, None]:
    if isinstance(jobs, Executor | Cluster):
        yield from _on(jobs, calls)
    elif (count := min(jobs or os.cpu_count() or 1, len(calls))) <= 1:
        yield from (call() for call in calls)
    else:
        pool = ProcessPoolExecutor(count, initializer=_follow_parent)
        try:
            yield from _on(pool, calls)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _on(
    workers: Executor | Cluster, calls: Sequence[Callable[[], _Result]]
) -> Generator[_Result, None, None]:
    is_dask = not isinstance(workers, Executor)
    options = {"pure": False} if is_dask else {}
    submit: Callable[..., Any] = workers.submit
    futures, release = deque[Any](), _release()
    try:
        for call in calls:
            futures.append(submit(_with_release, release, call, **options))
            if len(futures) >= _AHEAD:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    except BrokenExecutor as error:
        raise Error("a worker process died, perhaps for lack of memory: try --jobs 1") from error
    except CancelledError as error:
        raise Error("the executor cancelled a simulation, or its scheduler has gone") from error
    except Exception as error:
        is_lost = is_dask and isinstance(error, OSError)
        if is_lost or type(error).__module__.startswith("distributed."):
            raise Error(f"the cluster gave up: {' '.join(str(error).split())}") from error
        raise
    finally:
        for future in futures:  # Dask's `cancel` needs a scheduler that still answers
            (future.release if is_dask else future.cancel)()


def _release() -> str:
    return f"pqrig {metadata.version('pqrig')} (kernels {binding.build()['source_hash'][:8]})"


def _with_release(release: str, call: Callable[[], _Result]) -> _Result:
    """The run records the caller's release alone, so no row may come from another."""
    if (own := _release()) != release:
        raise Error(f"a worker has {own}: install {release} on every worker")
    return call()


def _follow_parent() -> None:
    """End quietly on Ctrl-C, and when the parent is killed: an orphan would keep the run locked."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
