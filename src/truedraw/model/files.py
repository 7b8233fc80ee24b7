"""A Model from whatever the user has: a file, a modeller's problem or a Model."""

import importlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from truedraw._errors import ModelError
from truedraw.model.core import Model
from truedraw.model.modellers import modeller_of

MAX_BYTES = 200_000_000

# Each format's module has a `read_<format>`. Their patterns take time to compile, so none is
# imported before it is needed.
_FORMATS = {
    ".mps": "mps",
    ".lp": "lp",
    ".opb": "opb",
    ".cnf": "cnf",
    ".dimacs": "cnf",
    ".uai": "uai",
}
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_ENCODING_ADVICE = (
    "save it as UTF-8, or name its encoding with encoding= (--encoding; --model-encoding for check)"
)


def read(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    evidence: str | os.PathLike[str] | None = None,
) -> Model:
    """The model in an MPS, LP, OPB, DIMACS CNF or UAI file, which may be .gz, .bz2 or .xz.

    Text is UTF-8 unless `encoding` names another, such as "cp1252". `evidence` is the path of a
    UAI evidence file, whose variables are fixed at their observed values.
    """
    file = Path(path)
    with _naming(file):
        file.stat()
        kind = _format(file)
        if evidence is not None and kind != "uai":
            raise ModelError("evidence goes with a UAI file only")
        reader = importlib.import_module(f"truedraw.model.formats.{kind}")
        model: Model = getattr(reader, f"read_{kind}")(_text(file, encoding))
    if evidence is None:
        return model
    from truedraw.model.formats.evidence import with_evidence

    with _naming(Path(evidence)):
        return with_evidence(model, _text(Path(evidence), encoding))


def as_model(problem: Any) -> Model:
    if isinstance(problem, Model):
        return problem
    if isinstance(problem, str | os.PathLike):
        return read(problem)
    if modeller := modeller_of(problem):
        return modeller.read(problem)
    raise ModelError(
        "the problem must be a pulp.LpProblem, a model of Pyomo, CP-SAT, CPMpy or gurobipy, a "
        f"truedraw.Model or the path of a model file, not {type(problem).__name__}; for a matrix, "
        "use Model.from_arrays"
    )


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ModelError(f"{file}: file not found; check the path") from None
    except OSError as error:
        raise ModelError(f"{file}: cannot be read ({error.strerror})") from None
    except ModelError as error:
        raise ModelError(f"{file}: {error}") from None


def _format(file: Path) -> str:
    plain = file.with_suffix("") if file.suffix.lower() in _COMPRESSIONS else file
    extension = plain.suffix.lower()
    if extension == ".evid":
        raise ModelError("this is evidence: give the .uai file, and this as evidence= (--evidence)")
    if extension not in _FORMATS:
        raise ModelError(
            f"the extension {extension!r} is not a supported format: use one of "
            f"{', '.join(_FORMATS)}, with {' or '.join(_COMPRESSIONS)} after it if it is compressed"
        )
    return _FORMATS[extension]


def _text(file: Path, encoding: str | None) -> str:
    """The file's text, with plain line ends and no byte-order mark."""
    name = encoding or "UTF-8"
    data = _bytes(file)
    try:
        text = data.decode(name)
    except LookupError:
        raise ModelError(f"{name!r} is not a text encoding; try 'cp1252' or 'utf-16'") from None
    except UnicodeError as error:
        line = len(data[: getattr(error, "start", 0) + 1].splitlines())
        raise ModelError(
            f"line {line}: the file is not {name} text: {_ENCODING_ADVICE}, such as cp1252 for a "
            "file from Windows"
        ) from None
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise ModelError(
            f"line {line}: the file is not {name} text: {_ENCODING_ADVICE}, such as utf-16-le"
        )
    if not text or text.isspace():
        raise ModelError("line 1: the file is empty")
    return text


def _bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        if (library := _COMPRESSIONS.get(file.suffix.lower())) is None:
            data = stream.read(MAX_BYTES + 1)
        else:
            data = _unpacked(stream, library)
    if len(data) > MAX_BYTES:
        raise ModelError(f"the file is over the limit of {MAX_BYTES:,} bytes")
    return data


def _unpacked(stream: io.BufferedReader, library: str) -> bytes:
    import lzma
    import zlib

    try:
        with importlib.import_module(library).open(stream) as unpacked:
            return bytes(unpacked.read(MAX_BYTES + 1))
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise ModelError(f"the {library} data is truncated or damaged ({error})") from None
