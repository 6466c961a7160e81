"""What both command lines share: how a command ends."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import NoReturn

import click

from autograder.errors import CannotConfine, CannotGrade, HostTrouble
from autograder.results import printable

CONFINEMENT_ADVICE = """\
The safe way is to run this command on Linux: in WSL 2 on Windows, or in a virtual machine on macOS.
Only if you trust this code as you would your own, pass --trust-submissions."""


def command_errors[**P](command: Callable[P, int]) -> Callable[P, NoReturn]:
    """Exits with the command's result. Status 1 means lost points, so nothing else may end with it."""

    @wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> NoReturn:
        try:
            sys.exit(command(*args, **kwargs))
        except (CannotGrade, HostTrouble, OSError) as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            if isinstance(error, CannotConfine):
                click.echo(CONFINEMENT_ADVICE, err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(130)

    return run
