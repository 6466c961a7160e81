"""The submission as a check sees it: a module whose calls, constructors and attributes go to a worker."""

from typing import Any, Protocol

from autograder.worker.server import Address


class Requester(Protocol):
    def request(self, *request: Any) -> Any: ...


class Remote:
    """`student.f(x)` returns plain data, and `student.Class(x)` another Remote. Use `read` for an attribute's value."""

    _worker: Requester
    _address: Address

    def __init__(self, worker: Requester, address: Address = (0, ())) -> None:
        vars(self).update(_worker=worker, _address=address)

    def __getattr__(self, name: str) -> "Remote":
        if name.startswith("_"):
            raise AttributeError(name)
        return Remote(self._worker, (self._address[0], (*self._address[1], name)))

    def __setattr__(self, name: str, value: Any) -> None:
        self._worker.request("write", self._address, name, value)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        match self._worker.request("call", self._address, args, kwargs):
            case (int(kept), None):
                return Remote(self._worker, (kept, ()))
            case (None, value):
                return value
        return None


def read(attribute: Remote) -> Any:
    return attribute._worker.request("read", attribute._address)
