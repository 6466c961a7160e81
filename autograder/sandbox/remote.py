"""The submission as a check sees it: modules and objects whose calls, attributes and operators go to a worker."""

import copy
import functools
import inspect
import re
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, cast

from autograder.sandbox.operations import ARITHMETIC, BINARY, OPERATIONS, OPTIONAL
from autograder.sandbox.requests import Address, Call, Operate, Read, Request

# Of the names like these, a proxy forwards no others, since libraries look for them on anything.
SPECIAL_NAMES = {
    *("__name__", "__qualname__", "__annotations__", "__defaults__", "__kwdefaults__", "__code__", "__func__"),
    *("__self__", "__bases__", "__mro__", "__slots__", "__dataclass_fields__", "__abstractmethods__", "__author__"),
}


class Requester(Protocol):
    def request(self, request: Request) -> Any: ...


class Student:
    """The student's module, or one of its functions, classes or objects, which behaves as that one does."""

    # Named like Python's own, so that they hide no attribute of the student's.
    __worker__: Requester
    __address__: Address
    __description__: str
    __named__: dict[str, Student]  # its functions and classes, remembered so that a call costs one round trip

    def __init__(self, worker: Requester, address: Address = (0, ()), description: str = "student") -> None:
        own = {"__worker__": worker, "__address__": address, "__description__": description, "__named__": {}}
        for name, value in own.items():
            object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        if name == "__signature__" and callable(self):
            return inspect.Signature([_parameter(*described) for described in operate(self, "parameters", self)])
        if _is_special(name) and name not in SPECIAL_NAMES:
            raise AttributeError(name)
        if name in self.__named__:
            return self.__named__[name]
        value = _read(self, name)
        if isinstance(value, Student) and value.__address__[1]:
            self.__named__[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        _let_go(self, name)
        operate(self, "setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        _let_go(self, name)
        operate(self, "delattr", self, name)

    def __repr__(self) -> str:
        kept, attributes = self.__address__
        if attributes or not kept or isinstance(kept, str):
            return self.__description__
        # Without the place in memory that Python's own has, so that the same file gets the same report.
        return re.sub(r" at 0x[0-9a-fA-F]+>", ">", str(operate(self, "repr", self)))

    def __copy__(self) -> Any:
        return self.__worker__.request(Call((0, ()), (self,), {}, copy.copy))

    def __deepcopy__(self, memo: object) -> Any:
        return self.__worker__.request(Call((0, ()), (self,), {}, copy.deepcopy))

    def __mro_entries__(self, bases: object) -> Any:
        raise TypeError("a check can't subclass a class of the student's. Do that in a driver.")

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...


class StudentModule(Student, ModuleType):
    """What `import` gives a check. Python's own attributes of a module stay on this side."""

    def __init__(self, worker: Requester, name: str) -> None:
        super().__init__(worker, (name, ()), name)
        self.__name__ = name

    def __getattribute__(self, name: str) -> Any:
        return _read(self, name) if name == "__doc__" else object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        (object.__setattr__ if _is_special(name) else Student.__setattr__)(self, name, value)


class ProxyClass(type):
    """`type(x) == student.Box` compares the class of a proxy with the proxy of a class."""

    def __eq__(cls, other: object) -> bool:
        return cls is other or (isinstance(other, Student) and cls.__name__ == getattr(other, "__name__", None))

    __hash__ = type.__hash__


@functools.lru_cache(1024)
def proxy_class(name: str, operations: frozenset[str], known: type | None = None) -> type[Student]:
    """`known` is the nearest of its object's classes that the judge has too, which `isinstance` then accepts."""
    members: dict[str, Any] = {f"__{operation}__": _METHODS[operation] for operation in operations & OPTIONAL}
    members["__doc__"] = property(lambda self: _read(self, "__doc__"))
    if known:
        members["__class__"] = property(lambda self: known)
    if "instancecheck" not in operations:
        members["__dict__"] = property(lambda self: operate(self, "vars", self))
    return cast(type[Student], ProxyClass(name, (Student,), members))


def operate(student: Student, name: str, *operands: Any) -> Any:
    return student.__worker__.request(Operate(name, operands))


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _read(student: Student, name: str) -> Any:
    return student.__worker__.request(Read((student.__address__[0], (*student.__address__[1], name))))


def _let_go(student: Student, name: str) -> None:
    """Whoever still holds the function of that name must get the old one, as when a patch is undone."""
    if (old := student.__named__.pop(name, None)) is not None:
        object.__setattr__(old, "__address__", getattr(operate(student, "keep", old), "__address__", (0, ())))


def _parameter(name: str, kind: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, kind, default=default)


def _forwarded(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    def operation(student: Student, *others: Any) -> Any:
        # Such as `pytest.approx` and `mock.ANY`, which can't be sent and know how to compare themselves.
        if name in BINARY and type(others[0]).__module__.lstrip("_").startswith(("pytest", "unittest")):
            return NotImplemented
        return operate(student, name, *((*others, student) if reflected else (student, *others)))

    return operation


def _call(student: Student, /, *args: Any, **kwargs: Any) -> Any:
    return student.__worker__.request(Call(student.__address__, args, kwargs))


def _next(student: Student) -> Any:
    match operate(student, "next", student):
        case [item]:
            return item
    raise StopIteration


def _exit(student: Student, kind: type | None, error: BaseException | None, traceback: object) -> Any:
    if error is not None and (isinstance(error, AssertionError) or not isinstance(error, Exception)):
        return False  # a failure of the check's is not the student's to swallow
    built_in = next(base for base in kind.__mro__ if base.__module__ == "builtins") if kind else None
    return operate(student, "exit", student, built_in, str(error))


_METHODS = {name: _forwarded(name) for name in OPERATIONS} | {"call": _call, "next": _next, "exit": _exit}
_METHODS |= {f"r{name}": _forwarded(name, reflected=True) for name in ARITHMETIC}
for _name in _METHODS.keys() - OPTIONAL - {"repr"}:
    setattr(Student, f"__{_name}__", _METHODS[_name])
# The import system compares and prints modules, and must not start a worker to do so.
for _name in ("__eq__", "__ne__", "__hash__", "__str__"):
    setattr(StudentModule, _name, getattr(object, _name))
