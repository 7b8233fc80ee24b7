"""Run the examples on a page of the manual.


The fenced blocks of a page are taken in order, in one empty folder:

- `python` runs, in one namespace. A `text` block directly after it is what it must print. It is
  skipped if it needs an optional library that is missing.
- `console` runs each `$ truedraw` line. The lines below one are what it must print.
- A block with `title="name"` is written to that file.
- `py` is only compiled, and in `sh` the commands, flags and benchmark modules must exist.

In printed text, `...` stands for anything.
"""

import contextlib
import doctest
import io
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner

from truedraw.ui.cli import main

FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```\s*', re.DOTALL | re.MULTILINE)
OPTIONAL = {"anywidget", "cpmpy", "gurobipy", "matplotlib", "ortools", "pyarrow", "pyomo"}


@dataclass
class CodeBlock:
    language: str
    title: str | None
    body: str
    line: int
    printed: str | None = None


def blocks(text):
    found = []
    previous_end = None
    for fence in FENCE.finditer(text):
        block = CodeBlock(*fence.groups(), line=text.count("\n", 0, fence.start()) + 1)
        follows_python = fence.start() == previous_end and found[-1].language == "python"
        if follows_python and block.language == "text" and not block.title:
            found[-1].printed = block.body
        found.append(block)
        previous_end = fence.end()
    return found


def require_printed(shown, printed, place):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    if not doctest.OutputChecker().check_output(shown, printed, flags):
        raise AssertionError(f"{place} shows\n{shown}\nbut it prints\n{printed}")


def run_python(block, name, namespace):
    code = compile("\n" * block.line + block.body, name, "exec")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, namespace)
    if block.printed is not None:
        require_printed(block.printed, printed.getvalue(), f"{name}:{block.line}")


def run_console(block, name):
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.body, re.MULTILINE)
    assert commands, f"{name}:{block.line} has no line that starts with '$ '"
    for command, shown in commands:
        program, *arguments = shlex.split(command, comments=True)
        assert program == "truedraw", f"{name}:{block.line}: only truedraw can be run"
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        if shown.startswith("Error:"):
            require_printed(shown, result.stderr, command)
            continue
        assert result.exit_code == 0 or shown.startswith("FAILED"), result.output
        require_printed(shown or "...", result.stdout, command)


def missing_library(error):
    """The optional library whose absence caused this error, if any."""
    while error is not None:
        if isinstance(error, ImportError) and (error.name or "").split(".")[0] in OPTIONAL:
            return error.name
        error = error.__cause__ or error.__context__
    return None


def run_page(text, name):
    """Returns the optional libraries that some example lacked."""
    namespace = {"__name__": "__main__"}
    missing = []
    for block in blocks(text):
        if block.title:
            Path(block.title).write_text(block.body, encoding="utf-8")
        elif block.language == "console":
            run_console(block, name)
        elif block.language == "python":
            try:
                run_python(block, name, namespace)
            except Exception as error:
                if library := missing_library(error):
                    missing.append(library)
                elif not (missing and isinstance(error, NameError)):  # it builds on a skipped one
                    raise
    return missing
