"""Rewrite kernels.pyi from the installed kernels. Run it after changing a binding."""

import re
import subprocess
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

from truedraw._core import kernels

STUB = Path(__file__).parents[1] / "src" / "truedraw" / "_core" / "kernels.pyi"
# An array's layout, which mypy cannot check.
LAYOUT = r"Annotated\[(NDArray\[[\w.]+\]), dict\((?:[^()]|\([^()]*\))*\)\]"

generator = StubGen(kernels)
generator.put(kernels)
STUB.write_text(re.sub(LAYOUT, r"\1", generator.get()))
for step in (["check", "--silent", "--fix"], ["format", "--quiet"]):
    subprocess.run([sys.executable, "-m", "ruff", *step, STUB], check=False)
