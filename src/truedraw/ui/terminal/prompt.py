"""Read the lines that a person types, with history and the completion of cluster names.

Prompts go to standard error: standard output is kept for the result, unless it is the terminal.
"""

import contextlib
import io
import re
import sys
from collections.abc import Sequence

import click

from truedraw._text import excerpt, printable

_BEFORE_A_NAME = re.compile(r"\s*(name|nm|label|l)(\s*[\d,\s]*\d|\s+all)\s+|\s*", re.IGNORECASE)


def read(prompt: str, names: Sequence[str] = ()) -> str | None:
    """A line, or None at the end of the input. Tab completes one of the `names`."""
    if sys.stdin.isatty() and sys.stdout.isatty():
        return _read_with_editing(prompt, names)
    click.echo(prompt, nl=False, err=True)
    # A backspace over an accented letter can leave half of its bytes in the line.
    line = sys.stdin.buffer.readline().decode(errors="replace")
    if not line or not sys.stdin.isatty():
        click.echo(excerpt(line, 200), err=True)
    return line or None


def agrees(question: str) -> bool:
    return (read(f"{question} [y/N] ") or "").strip().lower() in ("y", "yes")


def completions(line: str, names: Sequence[str]) -> list[str]:
    """The line, with the name that it has begun finished in each possible way."""
    command = _BEFORE_A_NAME.match(line)[0]  # type: ignore[index]
    begun = line.removeprefix(command).casefold()
    return [command + printable(name) for name in names if name.casefold().startswith(begun)]


def _read_with_editing(prompt: str, names: Sequence[str]) -> str | None:
    """A line read with arrow keys and history, which Python offers only on standard output."""
    with contextlib.suppress(ImportError):  # Windows has no readline: its console edits lines
        import readline

        readline.set_completer_delims("")  # a name may hold spaces
        readline.set_completer(lambda line, at: [*completions(line, names), None][at])
        is_libedit = "libedit" in (readline.__doc__ or "")
        readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
        sys.stdin.reconfigure(errors="replace")
    try:
        return input(prompt)
    except EOFError:
        click.echo(err=True)
        return None
