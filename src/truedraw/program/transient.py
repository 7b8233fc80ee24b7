"""Kernel objects do not pickle, so their owners leave them out and make them again on demand."""

from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class transient(cached_property[T]):
    """A cached property that is not pickled."""


class HasTransients:
    """A base class whose `transient` properties are left out when it is pickled."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), transient)
        }
