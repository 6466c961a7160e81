"""CSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from autograder.errors import CannotGrade

MAX_BYTES = 20 * 2**20


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: list[str]  # without the spaces around them
    text: str  # as it stands in the file

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    everything: list[Row]  # with titles and empty rows
    header: Row
    rows: list[Row]  # those below the header that are not empty

    def column(self, *names: str) -> int | None:
        return next(
            (index for index, cell in enumerate(self.header.cells) if heading(cell) in map(heading, names)), None
        )

    def refuse(self, row: Row, problem: str) -> NoReturn:
        raise CannotGrade(f"{self.path}, row {row.number}: {problem}")


def heading(cell: str) -> str:
    return re.sub(r"[\s_]+", " ", cell).strip().casefold()


def read_table(path: Path, is_header: Callable[[Row, Row | None], bool], wanted: str) -> Table:
    """`is_header` is given a row and the next. The delimiter is the one with which a header is found."""
    if path.stat().st_size > MAX_BYTES:
        raise CannotGrade(f"{path} is too large: the limit is {MAX_BYTES // 2**20} MB.")
    try:
        text = path.read_bytes().decode("utf-8")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CannotGrade(f'{path}, row {line}: this is not UTF-8 text. Save the file as "CSV UTF-8".') from None
    tables, damage = [], ""
    for delimiter in ",;\t":
        try:
            everything = _rows(text, delimiter)
        except csv.Error as error:
            damage = damage or f" Or it is damaged: {error}"
            continue
        filled = [row for row in everything if any(row.cells)]
        found = (
            index for index, row in enumerate(filled[:20]) if is_header(row, next(iter(filled[index + 1 :][:1]), None))
        )
        if (index := next(found, None)) is not None:
            tables.append(Table(path, delimiter, everything, filled[index], filled[index + 1 :]))
    if not tables:
        raise CannotGrade(f"{path} has no header row with {wanted}.{damage}")
    table = max(tables, key=lambda each: len(each.header.cells))
    for row in table.rows:
        if any(row.cells[len(table.header.cells) :]):
            table.refuse(row, f"it has more cells than the header. A cell with '{table.delimiter}' in it needs quotes.")
    return table


def _rows(text: str, delimiter: str) -> list[Row]:
    lines = list(io.StringIO(text, newline=""))
    reader = csv.reader(
        [line.removeprefix("\ufeff") for line in lines], delimiter=delimiter, strict=True, skipinitialspace=True
    )
    rows: list[Row] = []
    start = 0
    try:
        for cells in reader:
            rows.append(Row(len(rows) + 1, [cell.strip() for cell in cells], "".join(lines[start : reader.line_num])))
            start = reader.line_num
    except csv.Error as error:
        raise csv.Error(f"in row {len(rows) + 1}, {error}.") from None
    return rows


def number_in(cell: str) -> float | None:
    """With a decimal point or a decimal comma. "1,500" could be either of two numbers, so it is none."""
    if not re.fullmatch(r"\+?(\d{1,9}([.,]\d*)?|[.,]\d+)", cell, re.ASCII) or re.fullmatch(r"[1-9]\d*,\d{3}", cell):
        return None
    return float(cell.replace(",", "."))


def with_cell(table: Table, row: Row, column: int, value: str) -> str:
    """The row's text with one cell replaced, and every other character as it was."""
    body = row.text.rstrip("\r\n")
    cells = re.findall(rf'{table.delimiter}(\ufeff? *"(?:[^"]|"")*"|[^{table.delimiter}]*)', table.delimiter + body)
    cells += [""] * (column + 1 - len(cells))
    cells[column] = f'"{value}"' if table.delimiter in value or cells[column].startswith('"') else value
    return table.delimiter.join(cells) + row.text[len(body) :]
