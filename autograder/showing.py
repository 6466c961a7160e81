"""Values as a student reads them."""

import reprlib
from typing import Any

import numpy as np


def show(value: Any) -> str:
    """Numbers to six figures, and nothing long."""
    if isinstance(value, np.ndarray | np.generic):
        return show(value.tolist())
    if isinstance(value, list | tuple):
        width = 12 if any(isinstance(item, list | tuple) for item in value[:1]) else 16
        inside = ", ".join([show(item) for item in value[:width]] + ["..."] * (len(value) > width))[:1500]
        return f"[{inside}]" if isinstance(value, list) else f"({inside})"
    return f"{value + 0.0:.6g}" if isinstance(value, float) else reprlib.repr(value)
