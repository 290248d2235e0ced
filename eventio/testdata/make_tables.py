"""Writes the events of acts/ again into root/ with uproot, and into parquet/ with pyarrow."""

import csv
import shutil
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

HERE = Path(__file__).parent
PARTS = ("pv", "sv", "part", "gen", "subpart")
BARCODE = ("vertex_primary", "vertex_secondary", "particle", "generation", "sub_particle")
SHIFTS = (52, 40, 24, 16, 0)

Columns = dict[str, Any]


def read(stem: str, floats: tuple[str, ...], integers: tuple[str, ...]) -> Columns:
    """All events' rows, with ACTS's particle id of either generation."""
    rows = []
    for event, path in enumerate(sorted(HERE.glob(f"acts/event*-{stem}.csv"))):
        with path.open() as text:
            rows += [{**row, "event_id": str(event)} for row in csv.DictReader(text)]
    columns = {name: np.array([row[name] for row in rows], "f4") for name in floats}
    columns |= {name: np.array([int(row[name]) for row in rows], "u8") for name in integers}
    columns["event_id"] = np.array([int(row["event_id"]) for row in rows], "u4")
    for name, part in zip(BARCODE, PARTS, strict=True):
        columns[name] = np.array([int(row[f"particle_id_{part}"]) for row in rows], "u4")
    columns["particle_id"] = sum(
        columns[name].astype("u8") << shift for name, shift in zip(BARCODE, SHIFTS, strict=True)
    )
    return columns


def pick(columns: Columns, *names: str) -> Columns:
    return {name: columns[name] for name in names}


def by_event(columns: Columns, *names: str) -> Columns:
    """A list for each event in each of the named columns."""
    events, counts = np.unique(columns["event_id"], return_counts=True)
    return {"event_id": events} | {name: ak.unflatten(columns[name], counts) for name in names}


def write_root(name: str, compression: object, **trees: Columns) -> None:
    """Baskets of 16 entries end within events."""
    path = HERE / "root" / name
    with path.open("w+b") as sink, uproot.recreate(sink, compression=compression) as file:
        for tree_name, columns in trees.items():
            types = {branch: ak.Array(values).type.content for branch, values in columns.items()}
            tree = file.mktree(tree_name.replace("__", "/"), types)
            for first in range(0, len(columns["event_id"]), 16):
                tree.extend({key: values[first : first + 16] for key, values in columns.items()})


def write_trees(hits: Columns, particles: Columns) -> None:
    """ACTS's trees, which pyacts cannot write, and a user's own."""
    common = pick(hits, "event_id", "geometry_id", "tx", "ty", "tz")
    made = by_event(particles, *BARCODE, "vx", "vy", "vz", "px", "py", "pz", "q")
    write_root("particles.root", uproot.ZLIB(1), particles=made)
    write_root("v43-hits.root", uproot.LZMA(1), hits=common | pick(hits, "particle_id"))
    listed = ak.from_regular(np.stack([hits[name] for name in BARCODE], axis=1))
    write_root("v44-hits.root", uproot.LZ4(1), hits=common | {"barcode": listed})
    apart = {f"barcode_{name}": hits[name] for name in BARCODE}
    write_root("hits.root", uproot.ZSTD(1), hits=common | apart)
    own = {f"hit_{axis}": hits[f"t{axis}"].astype("f8") / 10 for axis in "xyz"}
    own |= {"event_id": hits["event_id"], "plane": (hits["geometry_id"] >> 36 & 0xFFF).astype("i2")}
    events = by_event(own, "hit_x", "hit_y", "hit_z", "plane")
    write_root("own.root", None, run__events=events, run__rejected=events)


def write_parquet(hits: Columns) -> None:
    """Pages of a few values, in each codec, encoding and version."""
    names = ("geometry_id", "particle_id", "tx", "ty", "tz")
    flat = pa.table(pick(hits, "event_id", *names))
    lists = pa.table({key: ak.to_list(values) for key, values in by_event(hits, *names).items()})
    floats = dict.fromkeys(("tx", "ty", "tz"), "BYTE_STREAM_SPLIT")
    integers = dict.fromkeys(("event_id", "geometry_id", "particle_id"), "DELTA_BINARY_PACKED")
    variants: dict[str, tuple[Any, dict[str, object]]] = {
        "flat-snappy": (flat, {"row_group_size": 30}),
        "flat-none": (flat, {"compression": "none", "use_dictionary": False}),
        "flat-gzip": (
            flat,
            {"compression": "gzip", "use_dictionary": False, "column_encoding": floats | integers},
        ),
        "lists-zstd": (lists, {"compression": "zstd", "write_page_checksum": True}),
        "lists-lz4": (lists, {"compression": "lz4", "data_page_version": "2.0"}),
    }
    small = {"data_page_size": 64, "write_batch_size": 8, "store_schema": False}
    for name, (table, options) in variants.items():
        path = HERE / "parquet" / f"{name}.parquet"
        pq.write_table(table, path, write_statistics=False, **small, **options)
    # The first four events have a fault each, and the fifth is empty.
    broken = {
        "x": [[1.0, None], [1.0, float("nan")], [1.0], [1.0, 2.0], None, [7.0, 8.0]],
        "y": [[1.0, 2.0]] * 4 + [[], [1.0, 2.0]],
        "z": [[1.0, 2.0]] * 4 + [[], [1.0, 2.0]],
        "hit_id": [[1.0, 2.0]] * 3 + [[1.0, 2.0**60], [], [1.0, 2.0]],
        "note": ["text"] * 6,
    }
    pq.write_table(pa.table(broken), HERE / "parquet" / "faults.parquet", store_schema=False)


def main() -> None:
    for folder in (HERE / "root", HERE / "parquet"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
    hits = read("hits", ("tx", "ty", "tz"), ("geometry_id",))
    write_trees(hits, read("particles_simulated", ("vx", "vy", "vz", "px", "py", "pz", "q"), ()))
    write_parquet(hits)


if __name__ == "__main__":
    main()
