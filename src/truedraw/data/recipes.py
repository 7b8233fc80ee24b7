"""Reading a recipe: the record that a journal keeps of how its features were made."""

from collections.abc import Iterator
from contextlib import contextmanager

from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.data.encoded import Recipe

VERSION = 1


@contextmanager
def checked(recipe: Recipe) -> Iterator[None]:
    """Check a recipe's version, and turn errors from reading it in the block into `ModelError`.

    A recipe comes from a file, which may be newer than this code or edited by hand.
    """
    try:
        if recipe["version"] != VERSION:
            raise ModelError(f"its features have version {recipe['version']!r}: upgrade truedraw")
        yield
    except ModelError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"the journal's record of its features is damaged ({error!r})") from None


def columns_used(recipe: Recipe) -> list[str]:
    if recipe["kind"] == "table":
        return [column["name"] for column in recipe["columns"]]
    return [recipe["column"]] if recipe["kind"] == "text" else []


def described(recipe: Recipe) -> str:
    """The recipe's features as a phrase for a message."""
    names = listed(excerpt(name, 40) for name in columns_used(recipe))
    if recipe["kind"] == "table":
        return names if recipe["scale"] else f"{names}, unscaled"
    return f"{names or 'their images'}, embedded by {recipe['model']}"
