"""Turns the files that ACTS wrote for one event into TrackML's hits, truth and particles."""

import math
from collections import defaultdict
from pathlib import Path

import tables

# The challenge's weights along a track, innermost hit first, and the least hits that earn any.
ORDER_PROFILE = (10, 8, 6, 5, 3, 3, 3, 5, 6)
MIN_WEIGHTED_HITS = 4

Record = dict[str, str]


def hit_id(measurement: int) -> int:
    return measurement + 1


def particle_id(record: Record) -> int:
    """Packs ACTS's five numbers into TrackML's one."""
    packed = 0
    for name, bits in (("pv", 12), ("sv", 12), ("part", 16), ("gen", 8), ("subpart", 16)):
        packed = packed << bits | int(record["particle_id_" + name])
    return packed


def track_weights(hits: int, pt: float) -> list[float]:
    """The weights of one particle's hits. Their sum is 0.2 up to 0.5 GeV, and 1 from 3 GeV."""
    if hits < MIN_WEIGHTED_HITS:
        return [0.0] * hits
    last = len(ORDER_PROFILE) - 1
    shape = []
    for i in range(hits):
        place = i * last / (hits - 1)
        below = min(int(place), last - 1)
        low, high = ORDER_PROFILE[below : below + 2]
        shape.append(low + (place - below) * (high - low))
    total = min(max(0.2 + 0.8 * (pt - 0.5) / 2.5, 0.2), 1)
    return [total * w / sum(shape) for w in shape]


def write_hits(raw: Path, folder: Path, event: int) -> None:
    def row(m: Record) -> tables.Row:
        surface = int(m["geometry_id"])
        labels = surface >> 56, surface >> 36 & 0xFFF, surface >> 8 & 0xFFFFF
        position = m["global_x"], m["global_y"], m["global_z"]
        return (hit_id(int(m["measurement_id"])), *position, *labels)

    tables.write(
        tables.event_file(folder, event, "hits"),
        "hit_id,x,y,z,volume_id,layer_id,module_id",
        map(row, tables.read(tables.event_file(raw, event, "measurements"))),
    )


def write_truth(raw: Path, folder: Path, event: int) -> None:
    simulated = list(tables.read(tables.event_file(raw, event, "simhits")))
    truth = {
        hit_id(int(link["measurement_id"])): simulated[int(link["hit_id"])]
        for link in tables.read(tables.event_file(raw, event, "measurement-simhit-map"))
    }
    hits_of = defaultdict(list)
    for hit in sorted(truth, key=lambda hit: int(truth[hit]["index"])):
        hits_of[particle_id(truth[hit])].append(hit)

    particles = {particle_id(p): p for p in tables.read(tables.event_file(raw, event, "simulated"))}
    weight: dict[int, float] = {}
    for number, hits in hits_of.items():
        pt = math.hypot(float(particles[number]["px"]), float(particles[number]["py"]))
        weight.update(zip(hits, track_weights(len(hits), pt), strict=True))
    total = sum(weight.values())

    kept = ["tx", "ty", "tz", "tpx", "tpy", "tpz"]
    tables.write(
        tables.event_file(folder, event, "truth"),
        ",".join(["hit_id", "particle_id", *kept, "weight"]),
        (
            (hit, particle_id(t), *(t[name] for name in kept), weight[hit] / total)
            for hit, t in sorted(truth.items())
        ),
    )
    kept = ["particle_type", "vx", "vy", "vz", "px", "py", "pz", "q"]
    tables.write(
        tables.event_file(folder, event, "particles"),
        ",".join(["particle_id", *kept, "nhits"]),
        ((n, *(p[name] for name in kept), len(hits_of[n])) for n, p in particles.items()),
    )


def export(raw: Path, folder: Path, event: int) -> None:
    write_hits(raw, folder, event)
    write_truth(raw, folder, event)
