"""MPS files, free or fixed, with the extensions of CPLEX and Gurobi.

Where solvers disagree on what an entry means, as on one that is given twice, it is refused.
"""

import math
import re
from collections.abc import Callable

from truedraw._errors import ModelError
from truedraw.model.core import Model
from truedraw.model.formats.draft import Column, Condition, Draft, Row, require_satisfiable
from truedraw.model.formats.tokens import bound, decimal_sum, error, expected, number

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
_BOUNDS_WITH_VALUE = ("LO", "UP", "FX", "LI", "UI")
_BOUNDS_WITHOUT_VALUE = ("FR", "MI", "PL", "BV")
_INDICATORS = ("IF", "OI", "FF")  # if, only if, and both

_FIXED_FIELDS = ((1, 3), (4, 12), (14, 22), (24, 36), (39, 47), (49, 61))
# A line of fixed format keeps the gaps between its fields, and has a type or a second name.
_FIXED_LINE = re.compile(r" (?=.?\S|.{13} *\S).{2} .{8}  .{8}  .{12}   .{8}  .{12} ")
_FORTRAN_EXPONENT = str.maketrans("dD", "ee")


def read_mps(text: str) -> Model:
    lines = text.rstrip().split("\n")
    # The formats differ only in names with spaces or left blank, which free format cannot read.
    try:
        return _Reader(text).read(lines, str.split)
    except ModelError:
        if not all(_FIXED_LINE.match(_padded(line)) for line in lines if _has_fields(line)):
            raise
    return _Reader(text).read(lines, _fixed_fields)


def _has_fields(line: str) -> bool:
    return line.startswith(" ") and len(line.split()) > 1


def _padded(line: str) -> str:
    """A line of fixed format at full width. $ at the start of a row's name begins a comment."""
    for start, _ in (_FIXED_FIELDS[2], _FIXED_FIELDS[4]):
        if line.startswith("$", start):
            line = line[:start]
    return line.ljust(_FIXED_FIELDS[-1][1] + 1)


def _fixed_fields(line: str) -> list[str]:
    """The fields that are filled, and the first name even if it is blank."""
    if not _has_fields(line):
        return line.split()
    line = _padded(line)
    fields = [line[start:end].strip() for start, end in _FIXED_FIELDS]
    return [field for at, field in enumerate(fields) if field or at == 1]


class _Reader:
    def __init__(self, text: str) -> None:
        self.draft = Draft()
        self.line = 0
        self.section = ""
        self.rows: dict[str, Row] = {}
        self.kinds: dict[str, str] = {}  # each row's N, L, G or E
        self.values: dict[str, dict[str, float]] = {"RHS": {}, "RANGES": {}}
        self.set_names: dict[str, str] = {}
        self.objective_name: str | None = None
        self.objective_line = 0
        self.in_integer_block = False
        self.lower: dict[int, float] = {}
        self.upper: dict[int, float] = {}
        self.from_pulp = bool(re.search(r"^\*SENSE:", text, re.MULTILINE))
        # PuLP 2 and 3 record the sense in this comment alone. PuLP 4 writes the same comment but
        # negates the objective; only its exponents (e0 for e+00) tell the two apart.
        if self.from_pulp and "*SENSE:Maximize" in text:
            self.draft.maximise = not re.search(r"\.\d{12}e(\d|-\d\b)", text)

    def read(self, lines: list[str], split: Callable[[str], list[str]]) -> Model:
        if not any(line.strip().upper() == "ENDATA" for line in reversed(lines)):
            raise error(len(lines), "ENDATA is missing: the file is truncated, or is not MPS")
        for self.line, content in enumerate(lines, 1):
            fields = split(content)
            if not fields or self._is_comment(content, fields):
                continue
            if self._is_heading(content, fields):
                self._begin(fields)
            elif self.section != "ENDATA":
                self._entry(self._uncommented(fields) if "$" in content else fields)
        self._finish_rows()
        self._finish_bounds()
        return self.draft.model(self.line)

    def _is_comment(self, content: str, fields: list[str]) -> bool:
        # Further in, a star may begin a column's name.
        return content[0] == "*" or fields[0] in ("*", "$")

    def _is_heading(self, content: str, fields: list[str]) -> bool:
        """A column may be called RHS or NAME, but then its line has more fields."""
        word = fields[0].upper()
        if word not in _SECTIONS:
            return False
        if self.section == "OBJNAME" and self.objective_name is None:
            return False
        if len(fields) == 1 or fields[1] == "$" or (word in _SETTINGS and not self.rows):
            return True
        return len(fields) == 2 and not content[0].isspace() and word not in self.rows

    def _begin(self, fields: list[str]) -> None:
        word = fields[0].upper()
        if word in _REFUSED:
            raise error(self.line, f"{_REFUSED[word]} are not supported: write them as linear rows")
        if self.section == "ENDATA":
            raise error(self.line, f"the model goes on after ENDATA, with {word}")
        self.section = word
        if word in _SETTINGS and word != "NAME" and fields[1:] and fields[1][:1] != "$":
            self._entry(self._uncommented(fields[1:]))

    def _uncommented(self, fields: list[str]) -> list[str]:
        """A field that starts with $ begins a comment, unless it is a name."""
        declared = 2 if self.section in _ROW_SECTIONS + _CUT_SECTIONS else 1
        for i, field in enumerate(fields[declared:], declared):
            if field[:1] == "$" and field not in self.rows and field not in self.draft.position:
                return fields[:i]
        return fields

    def _entry(self, fields: list[str]) -> None:
        match self.section:
            case "COLUMNS":
                self._coefficients(fields)
            case "BOUNDS":
                self._bound(fields)
            case "RHS" | "RANGES":
                self._sides(fields)
            case "INDICATORS":
                self._indicator(fields)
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
        self.rows[name] = Row(name, self.line)
        self.kinds[name] = kind
        if kind != "N" and self.section in _ROW_SECTIONS:
            self.draft.rows.append(self.rows[name])

    def _coefficients(self, fields: list[str]) -> None:
        if len(fields) > 1 and fields[-2].upper() == "'MARKER'":
            if (marker := fields[-1].upper()) not in ("'INTORG'", "'INTEND'"):
                raise error(self.line, f"the marker {marker[:40]} is not supported")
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
            columns[self.draft.column(fields[0])].integer = self.in_integer_block
        j = len(columns) - 1
        for at in range(1, len(fields), 2):
            terms = self._row(fields[at]).terms
            if j in terms:
                raise error(
                    self.line, f"{columns[j].name!r} has two coefficients in {fields[at]!r}"
                )
            terms[j] = number(fields[at + 1].translate(_FORTRAN_EXPONENT), self.line)

    def _sides(self, fields: list[str]) -> None:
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

    def _bound(self, fields: list[str]) -> None:
        kind, *rest = fields
        kind = kind.upper()
        if kind in ("SC", "SI"):
            raise error(
                self.line,
                "semi-continuous and semi-integer variables are not supported: write each with a "
                "binary variable",
            )
        value = math.nan
        if kind in _BOUNDS_WITH_VALUE and len(rest) in (2, 3):
            value = bound(rest.pop().translate(_FORTRAN_EXPONENT), self.line)
        elif kind not in _BOUNDS_WITHOUT_VALUE or len(rest) not in (1, 2, 3):
            raise expected(self.line, "a bound such as 'UP BND x 4'", " ".join(fields))
        elif len(rest) == 3 or (len(rest) == 2 and self._is_column_and_number(*rest)):
            bound(rest.pop(), self.line)  # some writers add a number that means nothing
        if len(rest) == 2:
            self._require_one_set(rest[0])
        # PuLP leaves a variable that is in no row out of COLUMNS. These bounds still define it.
        is_defined = self.from_pulp and kind in ("BV", "FX")
        j = self.draft.column(rest[-1]) if is_defined else self._column(rest[-1])
        column = self.draft.columns[j]
        column.integer |= kind in ("LI", "UI", "BV")
        column.binary |= kind == "BV"
        if kind in ("LO", "LI", "FX"):
            require_satisfiable(value, math.inf, self.line)
            self._set_bound(self.lower, j, value)
        if kind in ("UP", "UI", "FX"):
            require_satisfiable(-math.inf, value, self.line)
            self._set_bound(self.upper, j, value)
        if kind in ("MI", "FR"):
            self._set_bound(self.lower, j, -math.inf)
        if kind in ("PL", "FR"):
            self._set_bound(self.upper, j, math.inf)

    def _is_column_and_number(self, first: str, second: str) -> bool:
        """As opposed to a set's name and a column."""
        return first in self.draft.position and second not in self.draft.position

    def _set_bound(self, bounds: dict[int, float], j: int, value: float) -> None:
        if math.isfinite(earlier := bounds.get(j, math.inf)) and earlier != value:
            name = self.draft.columns[j].name
            raise error(self.line, f"{name!r} has two different bounds on one side")
        bounds[j] = value

    def _indicator(self, fields: list[str]) -> None:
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
        row.condition = Condition(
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

    def _row(self, name: str) -> Row:
        if name not in self.rows:
            raise error(self.line, f"the row {name[:40]!r} is not in ROWS")
        return self.rows[name]

    def _column(self, name: str) -> int:
        if name not in self.draft.position:
            raise error(self.line, f"the column {name[:40]!r} is not in COLUMNS")
        return self.draft.position[name]

    def _finish_rows(self) -> None:
        sides = self.values["RHS"]
        for row in self.draft.rows:
            width = self.values["RANGES"].get(row.name)
            _set_sides(row, self.kinds[row.name], sides.get(row.name, 0.0), width)
        free = [name for name, kind in self.kinds.items() if kind == "N"]
        if self.objective_name is not None:
            if self.objective_name not in free:
                raise expected(self.objective_line, "the name of an N row", self.objective_name)
            free = [self.objective_name]
        if free:
            objective = self.rows[free[0]]
            self.draft.objective = objective.terms
            self.draft.objective_constant = -sides.get(objective.name, 0.0)
            if math.isinf(self.draft.objective_constant):
                raise error(objective.line, "the objective's constant in RHS is infinite")

    def _finish_bounds(self) -> None:
        for j, column in enumerate(self.draft.columns):
            _set_bounds(column, self.lower.get(j), self.upper.get(j))


def _set_sides(row: Row, kind: str, side: float, width: float | None) -> None:
    if width is None:
        width = 0.0 if kind == "E" else math.inf
    reaches_down = kind == "L" or (kind == "E" and width < 0)
    other = -abs(width) if reaches_down else abs(width)
    if math.isfinite(other):
        other = decimal_sum(side, other, row.line)
    row.lower, row.upper = (other, side) if reaches_down else (side, other)


def _set_bounds(column: Column, lower: float | None, upper: float | None) -> None:
    if lower is None and upper is None:
        column.binary = column.integer
    if upper is not None:
        column.upper = upper
        if upper < 0:
            column.lower = -math.inf
    if lower is not None:
        column.lower = lower
