"""d4, an exact model counter. It takes a projection only from a file."""

from pathlib import Path
from tempfile import TemporaryDirectory

import py_d4


def count_clauses(clauses, size, shown):
    lines = [f"p cnf {size} {len(clauses)}"]
    if len(shown) < size:
        lines.append(f"c p show {' '.join(map(str, shown))} 0")
    lines += [f"{' '.join(map(str, clause))} 0" for clause in clauses]
    with TemporaryDirectory() as folder:
        path = Path(folder) / "formula.cnf"
        path.write_text("\n".join(lines) + "\n")
        return int(py_d4.Solver(str(path)).count().getIntResult())
