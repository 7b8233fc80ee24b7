"""The `truedraw` command, with one file for each subcommand."""

from truedraw.ui.cli.commands import main

__all__ = ["main"]
