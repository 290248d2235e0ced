"""Writes the uproot-*.root files of this folder. Values follow the rule in make_root.C."""

from pathlib import Path

import awkward as ak
import numpy as np
import uproot

HERE = Path(__file__).parent
ENTRIES = 40
TYPES = {"b": "?", "f32": "f4", "f64": "f8", "long": "i8"} | {
    f"{sign}{8 * size}": f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)
}


def values(code: str, entry: np.ndarray, place: np.ndarray | int) -> np.ndarray:
    v, kind = (7 * entry + 3 * place) % 100, np.dtype(code)
    if kind.kind == "b":
        return v % 2 == 1
    if kind.kind == "f":
        return ((v - 50) / 4).astype(kind)
    return (v - 50 if kind.kind == "i" else 2 * v + 50).astype(kind) << 8 * (kind.itemsize - 1)


def write_fields() -> None:
    entries = np.arange(ENTRIES)
    lengths = entries % 4
    places = np.concatenate([np.arange(n) for n in lengths])
    fields = {}
    for name, code in TYPES.items():
        fields[name] = values(code, entries, 0)
        items = values(code, np.repeat(entries, lengths), places)
        fields[f"list_{name}"] = ak.unflatten(items, lengths)
    fields["first"] = ak.zip({"x": fields["f32"], "n": fields["i16"]})
    fields["hits"] = ak.zip({"at": ak.zip({"x": fields["list_f32"], "n": fields["list_i16"]})})
    fields["box"] = values("f4", entries[:, None], np.arange(3))
    fields["maybe"] = ak.to_packed(ak.mask(fields["f32"], entries % 3 != 0))
    fields["text"] = ak.Array(["text"] * ENTRIES)
    fields["nested"] = ak.Array([[[1.0], [2.0, 3.0]]] * ENTRIES)
    table = ak.Array(fields)
    with (HERE / "uproot-fields.root").open("w+b") as sink, uproot.recreate(sink) as file:
        file["t"] = table[:25]
        file["t"].extend(table[25:])


def write_hits() -> None:
    """Two events of 12 helices from the origin, in barrel12's layers and its field of 2 T."""
    rng = np.random.default_rng(1)
    shape, r = (2, 12, 1), 50.0 * np.arange(1, 13)
    radius = rng.choice([-1, 1], shape) * rng.uniform(1, 5, shape) / (0.3e-3 * 2)
    turn = np.arcsin(r / (2 * radius))
    phi, slope = rng.uniform(-np.pi, np.pi, shape) + turn, rng.uniform(-0.5, 0.5, shape)
    places = {"x": r * np.cos(phi), "y": r * np.sin(phi), "z": 2 * radius * turn * slope}
    # Steps of 1/64 mm leave the codecs something to compress.
    flat = {axis: (np.round(v * 64) / 64).astype("f4").ravel() for axis, v in places.items()}
    ids = np.array([7, 9], "u4")
    lists = {"event_id": ids} | {axis: ak.unflatten(v, [144, 144]) for axis, v in flat.items()}
    with (HERE / "uproot-hits.root").open("w+b") as sink, uproot.recreate(sink) as file:
        file.mktree("tree", lists)
        file["lists"] = lists
        file["folder/flat"] = {"event_id": np.repeat(ids, 144)} | flat


if __name__ == "__main__":
    write_fields()
    write_hits()
