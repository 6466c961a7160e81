"""The worker's side of what crosses: the objects that it keeps for the judge, and the containers that they share."""

import inspect
import io
import pickle
from typing import Any, cast

from autograder.sandbox import wire
from autograder.sandbox.operations import optional_operations
from autograder.sandbox.packing import ExactPacker, Packer
from autograder.sandbox.requests import KEPT, Exchange
from autograder.sandbox.sharing import Shared
from autograder.sandbox.worker.borrowed import LOANS, Borrowed
from autograder.sandbox.worker.describing import lineage


class Keeper:
    def __init__(self) -> None:
        self._shared = Shared(+1)
        self._places: dict[int, int] = {}  # in KEPT, by an object's id

    def forget(self) -> None:
        del KEPT[1:]
        self._places.clear()
        self._shared.keep_only(())
        LOANS.clear()

    def unpickle(self, data: bytes) -> Any:
        unpickler = _Unpickler(io.BytesIO(data))
        unpickler.parts = self._shared.parts
        return unpickler.load()

    def take_in(self, exchange: Exchange) -> None:
        for index, part in exchange.new.items():
            self._shared.add(part, index)
        for index, new in exchange.changes:
            self._shared.update(index, new)

    def plainly(self, value: Any) -> Any:
        return Packer(self.handle).pack(value)

    def exactly(self, value: Any) -> Any:
        """Pack it with what has happened to the shared containers. A Handle is sent as it is."""
        packer, changes = ExactPacker(self.handle, self._shared), self._shared.changes()
        packed = value if type(value) is wire.Handle else packer.pack(value)
        contents = [(index, packer.pack_contents(new)) for index, new in changes]
        del changes
        self._shared.drop_unused()
        if not contents and not self._shared.parts and not isinstance(packed, wire.Message):
            return packed
        return wire.Exchanged(packed, contents, list(self._shared.parts))

    def handle(self, value: Any) -> Any:
        """The same object gets the same handle, so that a check can use `is`."""
        if isinstance(value, Borrowed):
            return wire.Lent(value.__index_of_loan__)
        if isinstance(value, type) and issubclass(value, Exception | SystemExit):
            return wire.Handle(None, lineage(value), is_exception_class=True)
        if id(value) not in self._places:
            self._places[id(value)] = len(KEPT)
            KEPT.append(value)
        return _handle(self._places[id(value)], value)

    def by_name(self, value: Any) -> Any:
        """A function or a class that was read by its name needs no keeping, and so outlasts the input."""
        is_code = inspect.isroutine(value) or (isinstance(value, type) and not issubclass(value, BaseException))
        return _handle(None, value) if is_code and not isinstance(value, Borrowed) else value


def _handle(place: int | None, value: Any) -> wire.Handle:
    return wire.Handle(place, lineage(type(value)), optional_operations(cast(type, type(value))))


class _Unpickler(pickle.Unpickler):
    parts: dict[int, Any]

    def persistent_load(self, index: Any) -> Any:
        return self.parts[index]
