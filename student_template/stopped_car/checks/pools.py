"""Pools and processes that do their work on the spot, since a worker can't start processes."""

import concurrent.futures
import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing import dummy, sharedctypes
from types import SimpleNamespace
from typing import Any, Self, cast

HEAD_START_SECONDS = 0.5  # a rehearsed process that takes longer is waiting for work
WITH_THREADS = ("Lock", "RLock", "Semaphore", "Event", "Queue", "JoinableQueue", "Pipe")


@contextmanager
def replaced(owner: Any, **attributes: Any) -> Iterator[None]:
    before = {name: vars(owner)[name] for name in attributes if name in vars(owner)}
    for name, value in attributes.items():
        setattr(owner, name, value)
    try:
        yield
    finally:
        for name in attributes:
            if name in before:
                setattr(owner, name, before[name])
            else:
                delattr(owner, name)


@contextmanager
def pools_replaced() -> Iterator[None]:
    # The judge imports this file too, and has no use for these.
    from concurrent.futures import process, thread
    from multiprocessing import pool

    from tqdm import tqdm

    with (
        replaced(multiprocessing, **{name: getattr(dummy, name) for name in WITH_THREADS}, SimpleQueue=dummy.Queue),
        replaced(multiprocessing, Pool=Pool, Process=Process, Manager=Manager, Value=_value, Array=_array),
        replaced(multiprocessing, set_start_method=_ignore, get_context=_context),
        replaced(pool, Pool=Pool, ThreadPool=Pool),
        replaced(concurrent.futures, ProcessPoolExecutor=Executor, ThreadPoolExecutor=Executor),
        replaced(process, ProcessPoolExecutor=Executor),
        replaced(thread, ThreadPoolExecutor=Executor),
        replaced(cast(Any, tqdm).get_lock(), mp_lock=threading.RLock()),
    ):
        yield


def _ignore(*args: Any, **kwargs: Any) -> None:
    pass


def _context(method: str | None = None) -> Any:
    return multiprocessing


def _value(kind: Any, *first: Any, lock: Any = True) -> Any:
    value = vars(sharedctypes)["typecode_to_type"].get(kind, kind)(*first)
    return sharedctypes.synchronized(value, multiprocessing.RLock()) if lock else value


def _array(kind: Any, items: Any, lock: Any = True) -> Any:
    items = [0] * items if isinstance(items, int) else items
    return _value(vars(sharedctypes)["typecode_to_type"].get(kind, kind) * len(items), *items, lock=lock)


def _finished(value: Any, callback: Callable[[Any], Any] | None = None, **options: Any) -> SimpleNamespace:
    if callback:
        callback(value)
    return SimpleNamespace(get=lambda timeout=None: value, wait=_ignore, ready=lambda: True, successful=lambda: True)


class Pool:
    def __init__(self, size: Any = None, /, initializer: Any = None, initargs: Any = (), **options: Any) -> None:
        if initializer:
            initializer(*initargs)

    def __enter__(self) -> Self:
        return self

    __exit__ = close = join = terminate = _ignore

    def apply(self, func: Any, args: Any = (), kwds: Any = None) -> Any:
        return func(*args, **kwds or {})

    def map(self, func: Any, iterable: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return [func(item) for item in iterable]

    def starmap(self, func: Any, iterable: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return [func(*item) for item in iterable]

    def imap(self, func: Any, iterable: Iterable[Any], chunksize: Any = None) -> Iterator[Any]:
        return map(func, iterable)

    imap_unordered = imap

    def apply_async(self, func: Any, args: Any = (), kwds: Any = None, **options: Any) -> SimpleNamespace:
        return _finished(self.apply(func, args, kwds), **options)

    def map_async(self, func: Any, iterable: Iterable[Any], **options: Any) -> SimpleNamespace:
        return _finished(self.map(func, iterable), **options)

    def starmap_async(self, func: Any, iterable: Iterable[Any], **options: Any) -> SimpleNamespace:
        return _finished(self.starmap(func, iterable), **options)


class Process(threading.Thread):
    """One at a time as far as they can be, so that every rehearsal goes the same way."""

    def start(self) -> None:
        self.daemon = True
        super().start()
        self.join(HEAD_START_SECONDS)

    terminate = kill = close = _ignore
    exitcode = pid = 0


class Manager:
    def __enter__(self) -> Self:
        return self

    __exit__ = shutdown = _ignore

    def __getattr__(self, name: str) -> Any:
        return getattr(dummy, name)


class Executor(concurrent.futures.Executor):
    def __init__(self, *sizes: Any, initializer: Any = None, initargs: Any = (), **options: Any) -> None:
        if initializer:
            initializer(*initargs)

    def submit(self, function: Any, /, *args: Any, **kwargs: Any) -> concurrent.futures.Future[Any]:
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()
        future.set_result(function(*args, **kwargs))
        return future
