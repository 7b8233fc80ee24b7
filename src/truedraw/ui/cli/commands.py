"""The `truedraw` command: finds each subcommand when it is asked for, and reports errors."""

import importlib
import warnings
from typing import Any

import click

from truedraw._errors import TruedrawError
from truedraw._text import printable

# Each module holds a click command of the same name as its key.
_COMMANDS = {
    "sample": "truedraw.ui.cli.sample",
    "count": "truedraw.ui.cli.count",
    "forecast": "truedraw.ui.cli.forecast",
    "check": "truedraw.ui.cli.check",
    "diverse": "truedraw.ui.cli.diverse",
    "ranges": "truedraw.ui.cli.ranges",
    "lottery": "truedraw.ui.cli.lottery",
    "cluster": "truedraw.ui.cli.cluster",
    "apply": "truedraw.ui.cli.apply",
    "audit": "truedraw.ui.cli.audit",
    "demo": "truedraw.ui.cli.demo",
}
_INTERRUPTED = 130  # as a shell reports Ctrl-C


class _Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int = 2) -> None:
        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]


def _show_warning(message: Warning | str, *source: Any, **more: Any) -> None:
    click.echo(f"Warning: {printable(str(message))}", err=True)


class _Commands(click.Group):
    """A group that imports its commands lazily, and turns errors into one-line messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(_COMMANDS[cmd_name]), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except click.UsageError as error:
            raise _Failure(f"{error.format_message()} (see --help)") from None
        except TruedrawError as error:
            raise _Failure(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly on this
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise _Failure(f"{place}{error.strerror or error}") from None
        except MemoryError:
            command = self.get_command(ctx, ctx.invoked_subcommand or "")
            has_limit = command and any(flag.name == "memory_limit" for flag in command.params)
            advice = ": set a lower --memory-limit" if has_limit else ""
            raise _Failure(f"the machine ran out of memory{advice}") from None
        except KeyboardInterrupt:
            raise _Failure("interrupted", exit_code=_INTERRUPTED) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="truedraw")
def main() -> None:
    """Exact random samples from integer linear programs, and clustering from feedback."""
