"""The submission as a check sees it: a module whose calls, constructors and attributes go to a worker."""

from typing import Any, Protocol

from autograder.sandbox.requests import Address, Call, Read, Request, Write


class Requester(Protocol):
    def request(self, request: Request) -> Any: ...


class Student:
    """The student's module, or one of its functions, classes or objects.

    Plain data comes back as a copy. Anything else comes back as another Student, which can be passed as an argument.
    """

    _worker: Requester
    _address: Address
    _description: str

    def __init__(self, worker: Requester, address: Address = (0, ()), description: str = "student") -> None:
        vars(self).update(_worker=worker, _address=address, _description=description)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        address = self._address[0], (*self._address[1], name)
        value = self._worker.request(Read(address))
        if value is CALLABLE:  # remembered, so that a call costs one round trip
            value = vars(self)[name] = Student(self._worker, address, name)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop(name, None)
        self._worker.request(Write(self._address, name, value))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._worker.request(Call(self._address, args, kwargs))

    def __repr__(self) -> str:
        return self._description


CALLABLE = object()
