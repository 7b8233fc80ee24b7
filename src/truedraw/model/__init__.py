"""The integer program, and the ways in: modelling libraries, arrays and files."""

from truedraw.model.core import Bools, Floats, Ints, Model
from truedraw.model.files import as_model, read

__all__ = ["Bools", "Floats", "Ints", "Model", "as_model", "read"]
