"""Checks that uproot and pyarrow find in a folder's ROOT and Parquet files what its CSV files hold.

Exits with 3 if either library is missing.
"""

import csv
import sys
from pathlib import Path

try:
    import numpy as np
    import pyarrow.parquet as pq
    import uproot
except ImportError as error:
    print(error)
    sys.exit(3)

STATUS = {"ok": "0", "straight": "1", "failed": "2"}


def check(path: Path) -> None:
    with path.open() as text:
        names, *rows = csv.reader(text)
    tree = uproot.open(path.with_suffix(".root"))[path.stem.split("-")[1]]
    table = pq.read_table(path.with_suffix(".parquet"), page_checksum_verification=True)
    assert tree.keys() == table.column_names == names, (path, tree.keys(), table.column_names)
    for index, name in enumerate(names):
        cells = [STATUS.get(row[index], row[index]) for row in rows]
        for found in (tree[name].array(library="np"), table[name].to_numpy()):
            assert found.dtype == np.uint64 or not name.endswith("_id"), (path, name, found.dtype)
            assert np.array_equal(found, np.array(cells, found.dtype)), (path, name, found, cells)
    print(path.name, len(rows))


if __name__ == "__main__":
    for result in sorted(Path(sys.argv[1]).glob("*.csv")):
        check(result)
