"""Reads and writes CSV tables, and prints Markdown ones."""

import csv
import gzip
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

Row = Sequence[object]


def event_file(folder: Path, event: int, stem: str) -> Path:
    return folder / f"event{event:09d}-{stem}.csv"


def open_text(path: Path) -> TextIO:
    """Opens the file, or else its gzipped twin."""
    zipped = path.with_name(path.name + ".gz")
    return gzip.open(zipped, "rt") if zipped.exists() and not path.exists() else path.open()


def read(path: Path) -> Iterator[dict[str, str]]:
    with open_text(path) as file:
        yield from csv.DictReader(file)


def write(path: Path, columns: str, rows: Iterable[Row]) -> None:
    with path.open("w") as file:
        print(columns, file=file)
        for row in rows:
            cells = (f"{cell:.9g}" if isinstance(cell, float) else cell for cell in row)
            print(*cells, sep=",", file=file)


def print_markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("|", " | ".join(header), "|")
    print("|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(row), "|")
    print()
