"""A program written against a release keeps working.

Each folder here is named for a released commit. Its `surface.txt` has a line for each public name,
parameter, parameter's position and flag. Lines are never removed. For a new release:

    python tests/released/test_surface.py > tests/released/COMMIT/surface.txt
"""

import inspect
from pathlib import Path

import click
import pytest

import truedraw
import truedraw.cluster
import truedraw.ui
from truedraw.ui.cli import main

RELEASES = sorted(Path(__file__).parent.glob("*/surface.txt"))


def parameters(name, function):
    try:
        signature = inspect.signature(function)
    except ValueError:  # an exception that keeps the built-in constructor
        return
    for place, parameter in enumerate(signature.parameters.values()):
        yield f"{name}({parameter.name})"
        if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {place})"


def members(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("truedraw")]
    for member in {member for base in ours for member in vars(base) if member[0] != "_"}:
        yield f"{name}.{member}"
        if inspect.isroutine(method := getattr(cls, member)):
            yield from parameters(f"{name}.{member}", method)


def names(module):
    for short in module.__all__:
        name = f"{module.__name__}.{short}"
        thing = getattr(module, short)
        yield name
        yield from parameters(name, thing)
        if inspect.isclass(thing):
            yield from members(name, thing)


def flags():
    context = click.Context(main)
    for command in main.list_commands(context):
        for option in main.get_command(context, command).params:
            if isinstance(option, click.Option):
                yield from (f"truedraw {command} {f}" for f in option.opts + option.secondary_opts)


def surface():
    return {*names(truedraw), *names(truedraw.cluster), *names(truedraw.ui), *flags()}


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.parent.name)
def test_every_released_name_parameter_and_flag_is_still_there(release):
    released = release.read_text("utf-8").splitlines()
    assert "truedraw.sample(problem at 0)" in released
    assert sorted(set(released) - surface()) == []


if __name__ == "__main__":
    print(*sorted(surface()), sep="\n")
