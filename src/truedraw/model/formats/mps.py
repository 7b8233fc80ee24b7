"""MPS files, free or fixed, with the extensions of CPLEX and Gurobi.

Where solvers disagree on what an entry means, as on one that is given twice, it is refused.

`$` starts a comment. So do `*`, `#`, `%`, `!`, `;` and `//` after a bound or after a line's first
number. A `*` comment is refused after a heading, a marker, an entry of ROWS or a line's second
number, and after FR, MI or PL in free format. So is a single word such as `*spare` in RHS or
RANGES.

PuLP's `*SENSE:Maximize` comment is followed. Without OBJNAME, the first N row is the objective.
"""

import math
import re
from collections.abc import Callable

from truedraw._errors import ModelError
from truedraw._limits import UNLIMITED, Limits
from truedraw.model.core import Model
from truedraw.model.formats.draft import Draft, DraftRow, RowCondition
from truedraw.model.formats.mps_bounds import WITH_VALUE, WITHOUT_VALUE, Bounds
from truedraw.model.formats.pieces import PIECE, has_line, lines, word_pieces
from truedraw.model.formats.tokens import bound, brief, decimal_sum, error, expected, number

_ROW_SECTIONS = ("ROWS", "LAZYCONS", "DELAYEDROWS")
_CUT_SECTIONS = ("USERCUTS", "MODELCUTS")  # hints to a solver, and no part of the model
_SETTINGS = ("NAME", "OBJSENSE", "OBJSENS", "OBJNAME")
_OTHER_SECTIONS = ("COLUMNS", "RHS", "RANGES", "BOUNDS", "INDICATORS", "ENDATA")
_REFUSED = {
    "SOS": "SOS constraints",
    "SETS": "SOS constraints",
    "QUADOBJ": "quadratic terms",
    "QMATRIX": "quadratic terms",
    "QSECTION": "quadratic terms",
    "QCMATRIX": "quadratic terms",
    "CSECTION": "cones",
    "GENCONS": "general constraints",
    "PWLOBJ": "piecewise-linear terms",
    "PWL": "piecewise-linear terms",
    "SCENARIOS": "scenarios",
}
_SECTIONS = {*_ROW_SECTIONS, *_CUT_SECTIONS, *_SETTINGS, *_OTHER_SECTIONS, *_REFUSED}
_MAXIMISE = {"MAX": True, "MAXIMIZE": True, "MAXIMISE": True}
_MAXIMISE |= {"MIN": False, "MINIMIZE": False, "MINIMISE": False}
_INDICATORS = ("IF", "OI", "FF")  # if, only if, and both

_MAX_FIELDS = 8  # more than any entry has
# The start and end of each field in fixed format: a type, two names, a number, a name and a number.
_FIXED_FIELDS = ((1, 3), (4, 12), (14, 22), (24, 36), (39, 47), (49, 61))
# The first 62 characters of a line in fixed format.
_FIXED_LINE = re.compile(
    r"""
    [ ] (?= .?\S | .{13}[ ]*\S )  # it has a type, or something from the second name on
    .{2} [ ] .{8} [ ][ ]          # each field is followed by its gap of spaces
    .{8} [ ][ ] .{12} [ ][ ][ ]
    .{8} [ ][ ] .{12} [ ]
    """,
    re.VERBOSE,
)
_REMARK = re.compile(r"[*#%!;]|//")  # how other languages begin a comment
_SHORT_EXPONENT = re.compile(r"\.\d{12}e(\d|-\d\b)")  # as in 1.000000000000e0, not e+00 or e-01
_FORTRAN_EXPONENT = str.maketrans("dD", "ee")


def read_mps(text: str, limits: Limits = UNLIMITED) -> Model:
    text = text.rstrip()
    if not has_line(text, "ENDATA", limits):
        raise error(text.count("\n") + 1, "ENDATA is missing: the file is truncated, or is not MPS")
    # The formats differ only in names with spaces or left blank, which free format cannot read.
    try:
        return _Reader(text, limits).read(_free_fields)
    except ModelError:
        entries = filter(_has_fields, lines(text, limits))
        if not all(_FIXED_LINE.match(_padded(line)) for line in entries):
            raise
    return _Reader(text, limits).read(_fixed_fields)


def _free_fields(line: str) -> list[str]:
    return line.split(maxsplit=_MAX_FIELDS)


def _has_fields(line: str) -> bool:
    return line.startswith(" ") and len(_free_fields(line)) > 1


def _padded(line: str) -> str:
    """A line of fixed format at full width. $ at the start of a row's name begins a comment."""
    for start, _ in (_FIXED_FIELDS[2], _FIXED_FIELDS[4]):
        if line.startswith("$", start):
            line = line[:start]
    return line.ljust(_FIXED_FIELDS[-1][1] + 1)


def _fixed_fields(line: str) -> list[str]:
    """The fields that are filled, and the first name even if it is blank."""
    if not _has_fields(line):
        return _free_fields(line)
    line = _padded(line)
    fields = [line[start:end].strip() for start, end in _FIXED_FIELDS]
    return [field for at, field in enumerate(fields) if field or at == 1]


class _Reader:
    """One pass over a file, which fills a `Draft` of columns and rows."""

    def __init__(self, text: str, limits: Limits) -> None:
        self.text = text
        self.limits = limits
        self.draft = Draft()
        self.line = 0
        self.section = ""
        self.rows: dict[str, DraftRow] = {}
        self.kinds: dict[str, str] = {}  # each row's N, L, G or E
        self.values: dict[str, dict[str, float]] = {"RHS": {}, "RANGES": {}}
        self.set_names: dict[str, str] = {}
        self.objective_name: str | None = None
        self.objective_line = 0
        self.in_integer_block = False
        self.bounds: dict[int, Bounds] = {}
        self.from_pulp = text.startswith("*SENSE:") or "\n*SENSE:" in text
        self.from_or_tools = text.startswith("* Generated by MPModelProtoExporter")
        # PuLP 2 and 3 record the sense in this comment alone. PuLP 4 writes the same comment but
        # negates the objective; only its exponents (e0 for e+00) tell the two apart.
        if self.from_pulp and "*SENSE:Maximize" in text:
            self.draft.maximise = not any(map(_SHORT_EXPONENT.search, word_pieces(text, limits)))

    def read(self, split: Callable[[str], list[str]]) -> Model:
        contents = lines(self.text, self.limits)
        for self.line, content in enumerate(contents, 1):
            fields = split(content)
            if not fields or self._is_comment(content, fields):
                continue
            if self._is_heading(content, fields):
                self._enter_section(fields)
            elif self.section != "ENDATA":
                if "$" in content:
                    fields = self._uncommented(fields)
                if _REMARK.search(content, 0, PIECE):
                    fields = self._without_remark(content, fields)
                self._read_entry(fields)
        if self.section != "ENDATA":
            raise error(self.line, "ENDATA is missing: the file is truncated")
        self._finish_rows()
        self._finish_bounds()
        return self.draft.model(self.line, self.limits)

    def _is_comment(self, content: str, fields: list[str]) -> bool:
        # Further in, a star may begin a column's name.
        return content[0] == "*" or fields[0] in ("*", "$")

    def _is_heading(self, content: str, fields: list[str]) -> bool:
        """Whether the line starts a section.

        A column may be called RHS or NAME, but then its line has more fields.
        """
        word = fields[0].upper()
        if word not in _SECTIONS:
            return False
        if self.section == "OBJNAME" and self.objective_name is None:
            return False
        if len(fields) == 1 or fields[1] == "$" or (word in _SETTINGS and not self.rows):
            return True
        return len(fields) == 2 and not content[0].isspace() and word not in self.rows

    def _enter_section(self, fields: list[str]) -> None:
        word = fields[0].upper()
        if word in _REFUSED:
            raise error(self.line, f"{_REFUSED[word]} are not supported: write them as linear rows")
        if self.section == "ENDATA":
            raise error(self.line, f"the model goes on after ENDATA, with {word}")
        self.section = word
        if word in _SETTINGS and word != "NAME" and fields[1:] and fields[1][:1] != "$":
            self._read_entry(self._uncommented(fields[1:]))

    def _uncommented(self, fields: list[str]) -> list[str]:
        """The fields before any `$` comment. A field that starts with $ may also be a name."""
        first_candidate = 2 if self.section in _ROW_SECTIONS + _CUT_SECTIONS else 1
        for i, field in enumerate(fields[first_candidate:], first_candidate):
            if field[:1] == "$" and field not in self.rows and field not in self.draft.position:
                return fields[:i]
        return fields

    def _without_remark(self, content: str, fields: list[str]) -> list[str]:
        """The fields before a trailing remark such as `* words`, where solvers agree to skip it.

        The format has no such comment, but solvers pass over it after some entries. After the
        others, one solver takes the words for fields and reads a different model, so there it is
        refused.
        """
        kind = fields[0].upper()
        entry_fields = 3  # how many fields come before a remark that is safe
        if self.section == "BOUNDS":
            entry_fields = 4 if kind in WITH_VALUE else 3
            # Whether the column's name starts where fixed format has it.
            is_aligned = content.startswith(tuple(fields[2:3]), _FIXED_FIELDS[2][0])
            is_safe = kind in (*WITH_VALUE, "BV") or is_aligned
        elif self.section in ("COLUMNS", "RHS", "RANGES"):
            has_row = len(fields) > 1 and fields[1] in self.rows
            is_safe = has_row and (self.section == "COLUMNS" or len(fields) > entry_fields + 1)
        else:
            entry_fields = 2
            is_safe = False
        first = 1 if kind in _SECTIONS else entry_fields
        for at, field in enumerate(fields[first:], first):
            if _REMARK.match(field) and field not in self.rows and field not in self.draft.position:
                if at == entry_fields and is_safe:
                    return fields[:at]
                raise error(
                    self.line,
                    "solvers read a comment in this place in different ways: put it on a line of "
                    "its own, with * as the first character",
                )
        return fields

    def _read_entry(self, fields: list[str]) -> None:
        match self.section:
            case "COLUMNS":
                self._read_coefficients(fields)
            case "BOUNDS":
                self._read_bound(fields)
            case "RHS" | "RANGES":
                self._read_sides(fields)
            case "INDICATORS":
                self._read_indicator(fields)
            case "OBJSENSE" | "OBJSENS":
                if " ".join(fields).upper() not in _MAXIMISE:
                    raise expected(self.line, "MAX or MIN", " ".join(fields))
                self.draft.maximise = _MAXIMISE[fields[0].upper()]
            case "OBJNAME" if self.objective_name is None:
                self.objective_name = " ".join(fields)
                self.objective_line = self.line
            case section if section in _ROW_SECTIONS + _CUT_SECTIONS:
                self._declare_row(fields)
            case _:
                raise expected(self.line, "a section such as ROWS", " ".join(fields))

    def _declare_row(self, fields: list[str]) -> None:
        kind = fields[0].upper()
        if kind == "N" and len(fields) == 6:  # Gurobi adds a priority, a weight and tolerances
            raise error(self.line, "several objectives are not supported: combine them into one")
        if len(fields) != 2 or kind not in ("N", "L", "G", "E"):
            raise expected(self.line, "N, L, G or E and the name of a row", " ".join(fields))
        name = fields[1]
        if name in self.rows:
            raise error(self.line, f"duplicate names: two rows are called {name!r}; rename one")
        self.rows[name] = DraftRow(name, self.line)
        self.kinds[name] = kind
        if kind != "N" and self.section in _ROW_SECTIONS:
            self.draft.rows.append(self.rows[name])

    def _read_coefficients(self, fields: list[str]) -> None:
        """Read a line of COLUMNS: an integer marker, or a column and one or two coefficients."""
        if len(fields) > 1 and fields[-2].upper() == "'MARKER'":
            if (marker := fields[-1].upper()) not in ("'INTORG'", "'INTEND'"):
                raise error(self.line, f"the marker {brief(marker)} is not supported")
            self.in_integer_block = marker == "'INTORG'"
            return
        if len(fields) not in (3, 5):
            raise expected(self.line, "a column, a row and a number", " ".join(fields))
        columns = self.draft.columns
        if not columns and not fields[0]:
            raise error(self.line, "the first column has no name")
        if not columns or fields[0] not in (columns[-1].name, ""):  # a blank repeats the last
            if fields[0] in self.draft.position:
                raise error(
                    self.line,
                    f"duplicate names: column {fields[0]!r} was listed further up; rename one, "
                    "or put its lines together",
                )
            columns[self.draft.column(fields[0], self.line)].integer = self.in_integer_block
        j = len(columns) - 1
        for at in range(1, len(fields), 2):
            terms = self._row(fields[at]).terms
            if j in terms:
                raise error(
                    self.line, f"{columns[j].name!r} has two coefficients in {fields[at]!r}"
                )
            terms[j] = number(fields[at + 1].translate(_FORTRAN_EXPONENT), self.line)

    def _read_sides(self, fields: list[str]) -> None:
        """Read a line of RHS or RANGES: perhaps a set's name, then pairs of a row and a number."""
        if not 2 <= len(fields) <= 5:
            raise expected(self.line, "a row and a number", " ".join(fields))
        if len(fields) % 2:
            self._require_one_set(fields[0])
        values = self.values[self.section]
        for at in range(len(fields) % 2, len(fields), 2):
            name = self._row(fields[at]).name
            value = bound(fields[at + 1].translate(_FORTRAN_EXPONENT), self.line)
            if values.setdefault(name, value) != value:
                raise error(self.line, f"{self.section} has two different values for {name!r}")

    def _read_bound(self, fields: list[str]) -> None:
        kind, *rest = fields
        kind = kind.upper()
        if kind in ("SC", "SI"):
            raise error(
                self.line,
                "semi-continuous and semi-integer variables are not supported: write each with a "
                "binary variable",
            )
        value = math.nan
        if kind in WITH_VALUE and len(rest) in (2, 3):
            value = bound(rest.pop().translate(_FORTRAN_EXPONENT), self.line)
        elif kind not in WITHOUT_VALUE or len(rest) not in (1, 2, 3):
            raise expected(self.line, "a bound such as 'UP BND x 4'", " ".join(fields))
        elif len(rest) == 3 or (len(rest) == 2 and self._is_column_and_number(*rest)):
            bound(rest.pop(), self.line)  # some writers add a number that means nothing
        if len(rest) == 2:
            self._require_one_set(rest[0])
        # These writers leave a variable that is in no row out of COLUMNS. OR-Tools' bounds say
        # whether it is an integer, and PuLP's only sometimes.
        is_defined = self.from_or_tools or (self.from_pulp and kind in ("BV", "FX"))
        j = self.draft.column(rest[-1], self.line) if is_defined else self._column(rest[-1])
        if j not in self.bounds:
            column = self.draft.columns[j]
            self.bounds[j] = Bounds(column, marked=column.integer)
        self.bounds[j].add(kind, value, self.line)

    def _is_column_and_number(self, first: str, second: str) -> bool:
        """Whether two fields are a column and a number, rather than a set's name and a column."""
        return first in self.draft.position and second not in self.draft.position

    def _read_indicator(self, fields: list[str]) -> None:
        kind = fields[0].upper()
        if (
            len(fields) != 4
            or kind not in _INDICATORS
            or number(fields[3], self.line) not in (0, 1)
        ):
            raise expected(self.line, "IF, a row, a column and 0 or 1", " ".join(fields))
        row = self._row(fields[1])
        if row.condition is not None or self.kinds[row.name] == "N":
            raise error(self.line, f"{row.name!r} has an indicator already, or is no constraint")
        row.line = self.line
        row.condition = RowCondition(
            column=self._column(fields[2]),
            value=int(float(fields[3])),
            enforces=kind != "OI",
            detects=kind != "IF",
        )

    def _require_one_set(self, name: str) -> None:
        if name and (first := self.set_names.setdefault(self.section, name)) != name:
            raise error(
                self.line,
                f"{self.section} has a second set, {name!r} after {first!r}, which some solvers "
                "use and others skip: give both one name, or delete one",
            )

    def _row(self, name: str) -> DraftRow:
        if name not in self.rows:
            raise error(self.line, f"the row {brief(name)!r} is not in ROWS")
        return self.rows[name]

    def _column(self, name: str) -> int:
        if name not in self.draft.position:
            raise error(self.line, f"the column {brief(name)!r} is not in COLUMNS")
        return self.draft.position[name]

    def _finish_rows(self) -> None:
        """Give the rows their sides, and pick the objective from the N rows."""
        sides = self.values["RHS"]
        for row in self.limits.checked(self.draft.rows):
            width = self.values["RANGES"].get(row.name)
            _set_sides(row, self.kinds[row.name], sides.get(row.name, 0.0), width)
        free_rows = [name for name, kind in self.kinds.items() if kind == "N"]
        if self.objective_name is not None:
            if self.objective_name not in free_rows:
                raise expected(self.objective_line, "the name of an N row", self.objective_name)
            free_rows = [self.objective_name]
        if free_rows:
            objective = self.rows[free_rows[0]]
            self.draft.objective = objective.terms
            # By the format's convention, the objective's RHS is the negative of its constant.
            self.draft.objective_constant = -sides.get(objective.name, 0.0)
            if math.isinf(self.draft.objective_constant):
                raise error(objective.line, "the objective's constant in RHS is infinite")

    def _finish_bounds(self) -> None:
        """Make each integer column binary that has no entry in BOUNDS."""
        for j, column in enumerate(self.limits.checked(self.draft.columns)):
            column.binary = column.integer and j not in self.bounds


def _set_sides(row: DraftRow, kind: str, side: float, width: float | None) -> None:
    """Set a row's bounds from its type (L, G or E), its RHS `side` and its RANGES `width`."""
    if width is None:
        width = 0.0 if kind == "E" else math.inf
    reaches_down = kind == "L" or (kind == "E" and width < 0)
    other = -abs(width) if reaches_down else abs(width)
    if math.isfinite(other):
        other = decimal_sum(side, other, row.line)
    row.lower, row.upper = (other, side) if reaches_down else (side, other)
