"""Sheets as people and spreadsheets save them."""

import codecs
import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

import charset_normalizer
lazy import python_calamine as calamine

from autograder.errors import CannotGrade

MAX_BYTES = 20 * 2**20
ENCODINGS, WORKBOOKS = ["utf_8", "utf_16", "cp1252"], (".xlsx", ".xlsm", ".ods")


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
    encoding: str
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


IsHeader = Callable[[Row, Row | None], bool]  # it is given a row and the next


def heading(cell: str) -> str:
    return re.sub(r"[\s_]+", " ", cell).strip().casefold()


def read_sheet(path: Path, is_header: IsHeader, wanted: str) -> Table:
    """Read a CSV file, or the first sheet of a workbook that has the header."""
    if path.suffix.lower() not in WORKBOOKS:
        return read_table(path, is_header, wanted)
    try:
        workbook = calamine.load_workbook(io.BytesIO(_read(path)))
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in workbook.sheet_names
        ]
    except calamine.CalamineError as error:
        raise CannotGrade(f"{path} can't be read as a workbook: {error}") from None
    for sheet in sheets:
        rows = [Row(number, [_as_text(cell) for cell in cells], "") for number, cells in enumerate(sheet, 1)]
        if table := _with_header(Table(path, "", "", rows, Row(0, [], ""), []), is_header):
            return table
    raise CannotGrade(f"{path} has no header row with {wanted}.")


def read_table(path: Path, is_header: IsHeader, wanted: str) -> Table:
    """Read a CSV file. The delimiter is the one with which a header is found."""
    if path.suffix.lower() in WORKBOOKS:
        raise CannotGrade(f"{path} is a workbook. Give the CSV file that the site exports, which it can import again.")
    data = _read(path)
    if not (decoded := charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()):
        raise CannotGrade(f'{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as "CSV UTF-8".')
    # With the order of its bytes named, the file's own mark is kept as it is.
    order = "_be" if data.startswith(codecs.BOM_UTF16_BE) else "_le"
    encoding = decoded.encoding + order * (decoded.encoding == "utf_16")
    tables, damage = list[Table](), ""
    for delimiter in ",;\t":
        try:
            rows = _rows(data.decode(encoding), delimiter)
        except csv.Error as error:
            damage = damage or f" Or it is damaged: {error}"
            continue
        tables += filter(None, [_with_header(Table(path, encoding, delimiter, rows, Row(0, [], ""), []), is_header)])
    if not tables:
        raise CannotGrade(f"{path} has no header row with {wanted}.{damage}")
    table = max(tables, key=lambda reading: len(reading.header.cells))
    for row in table.rows:
        if any(row.cells[len(table.header.cells) :]):
            table.refuse(row, f"it has more cells than the header. A cell with '{table.delimiter}' in it needs quotes.")
    return table


def _read(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise CannotGrade(f"{path} is too large: the limit is {MAX_BYTES // 2**20} MB.")
    return path.read_bytes()


def _as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _with_header(table: Table, is_header: IsHeader) -> Table | None:
    filled = [row for row in table.everything if any(row.cells)]
    for index, (row, following) in enumerate(zip_longest(filled[:20], filled[1:21])):
        if is_header(row, following):
            return replace(table, header=row, rows=filled[index + 1 :])
    return None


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
