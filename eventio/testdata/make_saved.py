"""Writes saved/: small tables as pandas, pyarrow and bzip2 save them."""

import bz2
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent / "saved"


def write(name: str, columns: dict[str, object], **options: object) -> None:
    table = pa.table(columns)
    pq.write_table(table, FOLDER / name, write_statistics=False, store_schema=False, **options)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "hits.csv.bz2").write_bytes(bz2.compress(b"x,y,z\n1,2,3\n", 1))
    halves = np.array([2, -0.5, 65504, 2**-24, -np.inf, np.nan, 7, 0, 0.1, 1], "f2")
    columns: dict[str, object] = {
        "flag": [True, False, None, True, True, False, False, False, True, True],
        "half": pa.array(halves, mask=halves == 7),
    }
    columns |= {axis: np.full(10, i + 1, "f2") for i, axis in enumerate("xyz")}
    write("halves.parquet", columns)
    encodings = {"flag": "RLE", "half": "BYTE_STREAM_SPLIT"}
    write(
        "halves-v2.parquet",
        columns,
        data_page_version="2.0",
        use_dictionary=False,
        column_encoding=encodings,
    )
    # ACTS writes NaN where there is no measurement, and pandas turns NaN into null.
    columns = {"event": [1, 1, 1, 2], "layer": [1, 2, 3, 1], "particle_id": [7] * 4}
    write("unmeasured.parquet", columns | {axis: [1.0, np.nan, 3.0, None] for axis in "xyz"})


if __name__ == "__main__":
    main()
