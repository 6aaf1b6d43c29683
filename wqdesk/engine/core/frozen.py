"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles up to six methods for each class. With some 300 classes, that was a seventh of the
time to the day's answer. Here only `__init__` is compiled, and the other methods are shared.
"""

from collections.abc import Callable
from dataclasses import FrozenInstanceError, dataclass, field, fields
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform, overload

Class = TypeVar("Class", bound=type)


@overload
def frozen(cls: Class, /) -> Class: ...
@overload
def frozen(*, eq: bool = True, kw_only: bool = False) -> Callable[[Class], Class]: ...


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: Any = None, /, *, eq: bool = True, kw_only: bool = False) -> Any:
    """Makes a dataclass whose fields cannot be changed. With `eq=False`, an instance is equal only to itself."""
    if cls is None:
        return partial(frozen, eq=eq, kw_only=kw_only)
    # Without a docstring, dataclass would work one out from the signature.
    cls.__doc__ = cls.__doc__ or cls.__name__
    dataclass(cls, repr=False, eq=False, kw_only=kw_only)
    methods = {"__setattr__": _set_once, "__delattr__": _refuse, "__repr__": _represent}
    if eq:
        methods |= _equality(cls)
    for name, method in methods.items():
        if vars(cls).get(name) is None:
            setattr(cls, name, method)
    return cls


def _equality(cls: Any) -> dict[str, Any]:
    compared = attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))
    hashed_names = [each.name for each in fields(cls) if each.compare and each.hash is not False]
    hashed = attrgetter(*hashed_names or ["__class__"])
    return {
        "__eq__": lambda self, other: (
            compared(self) == compared(other) if type(other) is type(self) else NotImplemented
        ),
        "__hash__": lambda self: hash(hashed(self)),
    }


def _set_once(self: object, name: str, value: object) -> None:
    if name in self.__dict__:
        _refuse(self, name)
    self.__dict__[name] = value


def _refuse(self: object, name: str) -> None:
    raise FrozenInstanceError(f"{type(self).__name__}.{name} cannot be changed. Use dataclasses.replace for a copy.")


def _represent(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
