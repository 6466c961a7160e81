"""pandas' tables and PyTorch's tensors as plain data. Neither library is imported until one of its values crosses."""

import importlib
import re
import sys
from typing import Any

import numpy as np

from autograder.sandbox.recipes import objects
from autograder.sandbox.wire import MAX_CELLS

# The names of types that pandas reads without importing anything, or making room for more than it is given.
DTYPE = re.compile(r"object|str|string|boolean|U?Int\d+|Float\d+|period\[[\w-]+\]|interval\[\w+, \w+\]")


def table_kind(value: Any) -> str | None:
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        return "Tensor"
    if (pandas := sys.modules.get("pandas")) is None:
        return None
    if value is pandas.NA or value is pandas.NaT:
        return "NA" if value is pandas.NA else "NaT"
    kinds = ("DataFrame", "Series", "MultiIndex", "RangeIndex", "Index", "Timestamp", "Timedelta", "Period", "Interval")
    return next((kind for kind in kinds if isinstance(value, getattr(pandas, kind))), None)


def take_apart(kind: str, value: Any) -> tuple[Any, ...]:
    match kind:
        case "Tensor":
            tensor = value.detach().cpu()
            numbers = tensor.float() if "bfloat" in str(tensor.dtype) else tensor
            return numbers.numpy(), str(tensor.dtype).removeprefix("torch."), value.requires_grad
        case "DataFrame":
            return [_column(column) for _, column in value.items()], value.index, value.columns
        case "Series":
            return _column(value), value.index, value.name
        case "MultiIndex":
            return ([value.get_level_values(level) for level in range(value.nlevels)],)
        case "RangeIndex":
            return range(value.start, value.stop, value.step), value.name
        case "Index":
            return _column(value), value.name, getattr(value, "freqstr", None)
        case "Timestamp" | "Timedelta":
            return (str(value),)
        case "Period":
            return str(value), value.freqstr
        case "Interval":
            return value.left, value.right, value.closed
    return ()


def build(kind: str, *pieces: Any) -> Any:
    """Raises ValueError, TypeError or LookupError for pieces that `take_apart` would not give."""
    library = _library("torch" if kind == "Tensor" else "pandas")
    match kind, *pieces:
        case "Tensor", np.ndarray() as numbers, str(name), bool(has_gradient):
            return library.from_numpy(numbers).to(vars(library)[name]).requires_grad_(has_gradient)
        case "DataFrame", list(columns), index, labels if len(columns) * len(index) <= MAX_CELLS:
            series = {place: _series(library, column, None) for place, column in enumerate(columns)}
            return library.DataFrame(series, index=range(len(index))).set_axis(index).set_axis(labels, axis=1)
        case "Series", column, index, name:
            return _series(library, column, name).set_axis(index)
        case "MultiIndex", list(levels):
            return library.MultiIndex.from_arrays(levels)
        case "RangeIndex", range() as numbers, name:
            return library.RangeIndex(numbers, name=name)
        case "Index", column, name, frequency:
            index = library.Index(_series(library, column, name))
            return type(index)(index, freq=frequency) if frequency else index
        case "Timestamp" | "Timedelta" | "Period" | "Interval", *arguments:
            return getattr(library, kind)(*arguments)
        case ["NA" | "NaT"]:
            return getattr(library, kind)
    raise ValueError("not a table")


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise ValueError(f"there is no {name} here") from None


def _column(column: Any) -> tuple[Any, ...]:
    dtype, values = column.dtype, column.array
    if dtype.name == "category":
        return "category", values.codes, dtype.categories, bool(dtype.ordered)
    if zone := getattr(dtype, "tz", None):
        return "zoned", np.asarray(values.tz_convert(None)), str(zone)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return "numbers", np.asarray(values)
    return "objects", list(values), str(dtype) if DTYPE.fullmatch(str(dtype)) else "object"


def _series(pandas: Any, column: Any, name: Any) -> Any:
    match column:
        case "category", np.ndarray() as codes, categories, bool(is_ordered):
            return pandas.Series(pandas.Categorical.from_codes(codes, categories, is_ordered), name=name)
        case "zoned", np.ndarray() as times, str(zone) if re.fullmatch(r"[A-Z][\w/+:-]*", zone):
            return pandas.Series(times, name=name).dt.tz_localize("UTC").dt.tz_convert(zone)
        case "numbers", np.ndarray() as numbers:
            return pandas.Series(numbers, name=name)
        case "objects", list(items), str(dtype) if DTYPE.fullmatch(dtype):
            return pandas.Series(objects(items), dtype=dtype, name=name)
    raise ValueError("not a column")
