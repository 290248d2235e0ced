"""Scores a file of seeds against TrackML truth, by one rule for ACTS and Sagitta."""

import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import tables

RULE = (
    "A seed finds a particle that made all three of its hits, and is otherwise a fake. Efficiency "
    "is over particles with |eta| < 4, made within 3 mm of the beam line, with hits on 3 or more "
    "layers."
)


@dataclass(frozen=True)
class SeedScore:
    seeds: int
    fake_rate: float
    efficiencies: list[float]
    """Above 1 and 0.5 GeV."""


class Truth:
    """Who made each hit of the event with this prefix, and which particles should be found."""

    def __init__(self, prefix: Path) -> None:
        self.maker = {
            int(row["hit_id"]): int(row["particle_id"])
            for row in tables.read(Path(f"{prefix}-truth.csv"))
        }
        layers = defaultdict(set)
        for hit in tables.read(Path(f"{prefix}-hits.csv")):
            layers[self.maker.get(int(hit["hit_id"]), 0)].add((hit["volume_id"], hit["layer_id"]))
        self.wanted_pt: dict[int, float] = {}
        for row in tables.read(Path(f"{prefix}-particles.csv")):
            particle = int(row["particle_id"])
            vx, vy, px, py, pz = (float(row[name]) for name in ("vx", "vy", "px", "py", "pz"))
            pt = math.hypot(px, py)
            prompt = math.hypot(vx, vy) < 3
            if prompt and abs(pz) < pt * math.sinh(4) and len(layers[particle]) >= 3:
                self.wanted_pt[particle] = pt

    def score(self, path: Path) -> SeedScore:
        found: set[int] = set()
        seeds = fakes = 0
        for row in tables.read(path):
            hits = {int(row[f"hit_id_{i}"]) for i in (1, 2, 3)}
            makers = {self.maker.get(hit, 0) for hit in hits}
            seeds += 1
            if len(hits) == 3 and len(makers) == 1 and 0 not in makers:
                found |= makers
            else:
                fakes += 1
        efficiencies = []
        for cut in (1, 0.5):
            wanted = {particle for particle, pt in self.wanted_pt.items() if pt > cut}
            efficiencies.append(len(wanted & found) / len(wanted))
        return SeedScore(seeds, fakes / max(seeds, 1), efficiencies)
