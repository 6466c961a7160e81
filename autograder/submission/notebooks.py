"""An uploaded notebook as sources."""

from autograder.assignment.notebooks import code_of, open_notebook
from autograder.errors import Refusal
from autograder.submission.upload import Source


def read_notebook(path: str, data: bytes, name: str) -> list[Source]:
    """Its code under the given name, and then the modules that its cells write."""
    try:
        notebook = open_notebook(data)
    except ValueError as error:
        raise Refusal(f"{path} is not a notebook that can be opened: {error}") from None
    return [Source(file, code.text.encode(), path, code.cells) for file, code in code_of(notebook, name).items()]
