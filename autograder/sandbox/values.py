"""The judge's side of what crosses: a check's arguments going out, and a worker's values coming back."""

import functools
import io
import itertools
import pickle
from typing import Any, cast

import numpy as np

from autograder.sandbox import wire
from autograder.sandbox.lending import Lender, is_lent
from autograder.sandbox.mirrors import known_class, mirror
from autograder.sandbox.packing import unpack
from autograder.sandbox.recipes import array_of
from autograder.sandbox.remote import ProxyClass, Requester, Student, StudentModule, operate, proxy_class
from autograder.sandbox.requests import Address, Exchange, Patches, Read, Request, kept
from autograder.sandbox.sharing import Shared, contents, is_container, refill


class Values:
    """For one worker. What it holds lasts until the check's next input."""

    def __init__(self, owner: Requester) -> None:
        self.owner = owner  # whom the student's objects send their requests to
        self.lender = Lender()
        self._objects: dict[int, Any] = {}  # by where the worker keeps them
        self._shared = Shared(-1)
        self._originals: dict[int, tuple[Any, Any]] = {}  # by its id, a container that the worker has changed

    @property
    def holds_any(self) -> bool:
        return bool(self._objects or self._shared.parts or self.lender.lent)

    def forget(self) -> None:
        """Undo the changes, since an argument may be a constant that the next input or student gets too."""
        self._objects.clear()
        self._shared.keep_only(())
        self.lender.forget()
        while self._originals:
            refill(*self._originals.popitem()[1])

    def pickled(self, message: Any) -> bytes:
        """For a message that holds only copies."""
        return self._dump(_Pickler, message)

    def exchange(self, message: Any, values: Any, patches: Patches | None = None) -> bytes:
        """For a message whose containers, which are among the values, the check goes on sharing."""
        known = {id(part): index for index, part in self._shared.parts.items()}
        changes = self._shared.changes()
        inside = [
            change.values() if isinstance(change, dict) else change
            for _, change in changes
            if type(change) in (list, dict)
        ]
        new = self._shared.add_within(itertools.chain(values, *inside), lambda value: _stays(value) or is_lent(value))
        return self._dump(_SharingPickler if known else _Pickler, Exchange(message, new, changes, patches), known)

    def of(self, value: wire.Value, request: Request | None = None) -> Any:
        """Raises an Exception for what no honest worker would send."""
        if not isinstance(value, wire.Message):
            return value
        other = functools.partial(self._other, request.address if isinstance(request, Read) else None)
        if not isinstance(value, wire.Exchanged):
            return unpack(value, other)
        result = unpack(value.value, other)
        for index, new in value.changes:
            part = self._shared.parts[index]
            self._originals.setdefault(id(part), (part, contents(part)))
            self._shared.update(index, unpack(new, other))
        self._shared.keep_only(value.shared)
        return result

    def _other(self, address: Address | None, message: wire.Message, depth: int) -> Any:
        other = functools.partial(self._other, None)
        match message:
            case wire.Part(index, None):
                return self._shared.parts[index]
            case wire.Part(index, value) if index > 0 and index not in self._shared.parts:
                if is_container(part := unpack(value, other, depth)) and not isinstance(part, Student):
                    self._shared.add(part, index)
                return part
            case wire.Lent(index):
                return self.lender.lent[index]
            case wire.Handle(is_exception_class=True):
                return mirror(message.lineage)
            case wire.Handle(None) if address:
                return self._proxy(message, address, address[1][-1] if address[1] else "student")
            case wire.Handle(int(place)):
                return self._objects.setdefault(place, self._proxy(message, (place, ())))
            case wire.Derived(wire.Handle(int(place)) as handle, value):
                twin = _twin(unpack(value, other, depth), self._proxy(handle, (place, ())))
                return self._objects.setdefault(place, twin)
        raise ValueError("not a value")

    def _proxy(self, handle: wire.Handle, address: Address, description: str = "") -> Student:
        name = handle.lineage[0].rpartition(".")[2] if handle.lineage else "object"
        known = next(filter(None, map(known_class, handle.lineage)), None)
        return proxy_class(name, handle.operations, known)(self.owner, address, description or f"<a {name} object>")

    def _dump(self, kind: type[_Pickler], message: Any, known: dict[int, int] | None = None) -> bytes:
        pickler = kind(data := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.values, pickler.known = self, known or {}
        pickler.dump(message)
        return data.getvalue()


def copies_only(value: Any) -> bytes | None:
    """Return its pickle, unless it holds something that stays in a worker or that a check would lend."""
    values = Values(cast(Requester, None))
    try:
        data = values.pickled(value)
    except TypeError, pickle.PicklingError:
        return None
    return None if values.holds_any else data


class _Twin:
    """A copy of plain data of a student's class. What plain data lacks is asked of the original."""

    __original__: Student

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__original__, name)

    def __missing__(self, key: Any) -> Any:
        return operate(self.__original__, "getitem", self.__original__, key)

    def __repr__(self) -> str:
        return repr(self.__original__)

    def __str__(self) -> str:
        return str(self.__original__)


def _twin(value: Any, original: Student) -> Any:
    if type(value) not in (list, tuple, set, frozenset, dict, str, int, float, bytes):
        raise ValueError("not plain data")
    twin = _twin_class(cast(type, type(original)), cast(type, type(value)))(value)
    twin.__original__ = original
    return twin


@functools.lru_cache(256)
def _twin_class(proxy: type, base: type) -> type:
    return type(proxy)(proxy.__name__, (_Twin, base), {})


def _stays(value: Any) -> bool:
    return isinstance(type(value), ProxyClass) or type(value) in (Student, StudentModule)


class _Pickler(pickle.Pickler):
    values: Values
    known: dict[int, int]  # by their ids, the indices of the containers that the worker has already

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype.kind in "biuf":  # NumPy's own way is several times as slow
            return array_of, (value.tobytes(), value.dtype.str, value.shape)
        if _stays(value):
            proxy = value if isinstance(value, Student) else value.__original__
            if proxy.__worker__ is not self.values.owner:
                raise TypeError(f"{proxy.__description__} lives in another worker, so it can't be an argument here.")
            return kept, (proxy.__address__,)
        return self.values.lender.reduce(value) if is_lent(value) else NotImplemented


class _SharingPickler(_Pickler):
    def persistent_id(self, value: Any) -> int | None:
        return self.known.get(id(value))
