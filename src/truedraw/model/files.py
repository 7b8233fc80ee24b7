"""A Model from whatever the user has: a file, a modeller's problem or a Model."""

import importlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from truedraw._errors import LimitError, ModelError
from truedraw._limits import UNLIMITED, Limits
from truedraw.model.core import Model
from truedraw.model.modellers import modeller_of

MAX_BYTES = 200_000_000
_BLOCK_BYTES = 1 << 20  # read between two checks of the deadline

# Each format's module has a `read_<format>`. Their regexes take time to compile, so none is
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
    "save it as UTF-8, or name its encoding with td.read's encoding= (--encoding; "
    "--model-encoding for check)"
)


@dataclass(frozen=True)
class ModelFile:
    """A file that is yet to be read, so that the call which reads it can set the time limit."""

    path: str | os.PathLike[str]
    encoding: str | None = None
    evidence: str | os.PathLike[str] | None = None

    @property
    def paths(self) -> list[Path]:
        """Those of its files that exist."""
        return [Path(each) for each in (self.path, self.evidence) if each and Path(each).exists()]

    def read(self, limits: Limits) -> Model:
        file = Path(self.path)
        with _errors_naming(file):
            file.stat()  # a missing file is reported before a wrong extension
            kind = _format_of(file)
            if self.evidence is not None and kind != "uai":
                raise ModelError("evidence goes with a UAI file only")
            reader = importlib.import_module(f"truedraw.model.formats.{kind}")
            text = _read_text(file, self.encoding, limits)
            model: Model = getattr(reader, f"read_{kind}")(text, limits)
            limits.check_time()
        if self.evidence is None:
            return model
        # Like the readers, this is imported only when it is needed.
        from truedraw.model.formats.evidence import with_evidence

        with _errors_naming(evidence := Path(self.evidence)):
            return with_evidence(model, _read_text(evidence, self.encoding, limits), limits)


def read(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    evidence: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
) -> Model:
    """The model in an MPS, LP, OPB, DIMACS CNF or UAI file, which may be .gz, .bz2 or .xz.

    Text is UTF-8 unless `encoding` names another, such as "cp1252". `evidence` is the path of a
    UAI evidence file, whose variables are fixed at their observed values. Past `time_limit`
    seconds, LimitError.
    """
    _require_path("the model", path)
    if evidence is not None:
        _require_path("evidence", evidence)
    return ModelFile(path, encoding, evidence).read(Limits.of(time_limit))


def as_model(problem: Any, limits: Limits = UNLIMITED) -> Model:
    """The Model of a path, a ModelFile or a modelling library's problem, or the Model given."""
    if isinstance(problem, Model):
        return problem
    if isinstance(problem, str | os.PathLike):
        problem = ModelFile(problem)
    if isinstance(problem, ModelFile):
        return problem.read(limits)
    if modeller := modeller_of(problem):
        try:
            return modeller.read(problem, limits)
        except LimitError as error:
            raise LimitError(f"{error} while reading the model. Try a longer time_limit") from None
    raise ModelError(
        "the problem must be a pulp.LpProblem, a model of Pyomo, CP-SAT, CPMpy or gurobipy, a "
        f"truedraw.Model or the path of a model file, not {type(problem).__name__}; for a matrix, "
        "use Model.from_arrays"
    )


def _require_path(what: str, given: object) -> None:
    if not isinstance(given, str | os.PathLike):
        raise ModelError(f"{what} must be the path of a file, not {type(given).__name__}")


@contextmanager
def _errors_naming(file: Path) -> Iterator[None]:
    """Put the file's name in any error, and turn an OSError into a ModelError."""
    try:
        yield
    except FileNotFoundError:
        raise ModelError(f"{file}: file not found; check the path") from None
    except OSError as error:
        raise ModelError(f"{file}: cannot be read ({error.strerror})") from None
    except ModelError as error:
        raise ModelError(f"{file}: {error}") from None
    except LimitError as error:
        raise LimitError(f"{error} while reading {file}. Try a longer time_limit") from None


def _format_of(file: Path) -> str:
    plain = file.with_suffix("") if file.suffix.lower() in _COMPRESSIONS else file
    extension = plain.suffix.lower()
    if extension == ".evid":
        raise ModelError(
            "this is evidence: give the .uai file, and this as td.read's evidence= (--evidence)"
        )
    if extension not in _FORMATS:
        raise ModelError(
            f"the extension {extension!r} is not a supported format: use one of "
            f"{', '.join(_FORMATS)}, with {' or '.join(_COMPRESSIONS)} after it if it is compressed"
        )
    return _FORMATS[extension]


def _read_text(file: Path, encoding: str | None, limits: Limits) -> str:
    """The file's text, with plain line ends and no byte-order mark."""
    name = encoding or "UTF-8"
    data = _read_bytes(file, limits)
    try:
        text = data.decode(name)
    except LookupError:
        raise ModelError(f"{name!r} is not a text encoding; try 'cp1252' or 'utf-16'") from None
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode("latin-1")
        line = _normalise_newlines(before).count("\n") + 1
        raise ModelError(
            f"line {line}: the file is not {name} text: {_ENCODING_ADVICE}, such as cp1252 for a "
            "file from Windows"
        ) from None
    limits.check_time()
    text = _normalise_newlines(text.removeprefix("\ufeff"))
    limits.check_time()
    if (at := text.find("\0")) >= 0:
        line = text.count("\n", 0, at) + 1
        raise ModelError(
            f"line {line}: the file is not {name} text: {_ENCODING_ADVICE}, such as utf-16-le"
        )
    if not text or text.isspace():
        raise ModelError("line 1: the file is empty")
    return text


def _normalise_newlines(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _read_bytes(file: Path, limits: Limits) -> bytearray:
    with file.open("rb") as stream:
        if library := _COMPRESSIONS.get(file.suffix.lower()):
            return _decompress(stream, library, limits)
        _check_size(file.stat().st_size)
        return _read_to_end(stream, limits)


def _decompress(stream: BinaryIO, library: str, limits: Limits) -> bytearray:
    # Only a compressed file needs these, for their error types.
    import lzma
    import zlib

    try:
        with importlib.import_module(library).open(stream) as unpacked:
            return _read_to_end(unpacked, limits)
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        raise ModelError(f"the {library} data is truncated or damaged ({error})") from None


def _read_to_end(stream: BinaryIO, limits: Limits) -> bytearray:
    data = bytearray()
    while block := stream.read(_BLOCK_BYTES):
        data += block
        _check_size(len(data))
        limits.check_time()
    return data


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ModelError(f"the file is over the limit of {MAX_BYTES:,} bytes")
