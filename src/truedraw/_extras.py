"""Optional dependencies, imported when they are first needed."""

import importlib
from typing import Any

from truedraw._errors import ModelError


def need(module: str, extra: str) -> Any:
    """Import an optional module, or raise a ModelError that names the extra to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModelError(
            f"this needs {error.name}, which comes with truedraw's {extra!r} extra: "
            f'run pip install ".[{extra}]" in truedraw\'s folder'
        ) from None
