"""Lists the TrackML score that a reconstruction loses, by cause."""

import argparse
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import tables


@dataclass(frozen=True)
class Hit:
    layer: tuple[str, str]
    weight: float
    track: int


def why_not_found(particle: dict[str, str], hits: list[Hit]) -> str:
    vx, vy, px, py, pz = (float(particle[name]) for name in ("vx", "vy", "px", "py", "pz"))
    pt = math.hypot(px, py)
    if math.hypot(vx, vy) > 3:
        return "not found: made over 3 mm from the beam line"
    if len({hit.layer for hit in hits}) < 3:
        return "not found: under three layers with truth"
    if pt < 0.2:
        return "not found: below 0.2 GeV"
    if abs(pz) > pt * math.sinh(2.5):
        return "not found: beyond 2.5 in abs eta"
    return "not found: other"


def why_missed(hit: Hit, layers_held: set[tuple[str, str]]) -> str:
    if hit.track:
        return "found, but another track has the hit"
    if hit.layer in layers_held:
        return "found, without a second hit in an overlap"
    return "found, with a hole where there is a hit"


def lost_weight(prefix: Path, assignments: Path) -> dict[str, float]:
    track_of = {row["hit_id"]: int(row["track_id"]) for row in tables.read(assignments)}
    layer_of = {
        row["hit_id"]: (row["volume_id"], row["layer_id"])
        for row in tables.read(Path(f"{prefix}-hits.csv"))
    }
    hits_of = defaultdict(list)
    for row in tables.read(Path(f"{prefix}-truth.csv")):
        hit = Hit(layer_of[row["hit_id"]], float(row["weight"]), track_of[row["hit_id"]])
        hits_of[row["particle_id"]].append(hit)
    sizes = Counter(hit.track for hits in hits_of.values() for hit in hits)
    total = sum(hit.weight for hits in hits_of.values() for hit in hits)

    lost: dict[str, float] = defaultdict(float)
    for particle in tables.read(Path(f"{prefix}-particles.csv")):
        if not (hits := hits_of[particle["particle_id"]]):
            continue
        track, held = Counter(hit.track for hit in hits).most_common(1)[0]
        found = track != 0 and 2 * held > max(len(hits), sizes[track])
        layers_held = {hit.layer for hit in hits if hit.track == track}
        for hit in hits:
            if not found:
                lost[why_not_found(particle, hits)] += hit.weight / total
            elif hit.track != track:
                lost[why_missed(hit, layers_held)] += hit.weight / total
    return lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="of the event's hits, truth and particles")
    parser.add_argument("assignments", type=Path)
    args = parser.parse_args()
    lost = lost_weight(args.prefix, args.assignments)
    rows = [*sorted(lost.items(), key=lambda row: -row[1]), ("all", sum(lost.values()))]
    tables.print_markdown(["Cause", "Weight"], [(cause, f"{share:.2%}") for cause, share in rows])


if __name__ == "__main__":
    main()
