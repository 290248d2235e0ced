"""Draws the charged particles of a crossing at pile-up 200, as input for Fatras.

The pyacts wheel has no Pythia, so the spectra are drawn from simple laws whose multiplicity and
pT quantiles are near those of the TrackML events.
"""

import math
import random
from collections.abc import Iterator
from pathlib import Path

import tables

PILE_UP = 200
SIGMA_XY, SIGMA_Z = 0.015, 53.0
MEAN_MULTIPLICITY = 46
PT_MIN, ETA_MAX = 0.15, 4.0
JETS, PARTICLES_A_JET, JET_WIDTH = 6, 12, 0.08

# PDG code of the positive particle, mass in GeV, share of all particles.
SPECIES = ((211, 0.13957, 0.82), (321, 0.493677, 0.11), (2212, 0.938272, 0.07))

COLUMNS = (
    "particle_id_pv,particle_id_sv,particle_id_part,particle_id_gen,particle_id_subpart,"
    "particle_type,process,vx,vy,vz,vt,px,py,pz,m,q"
)

Momentum = tuple[float, float, float]
"""pT in GeV, eta and phi."""


def soft_particles(rng: random.Random) -> Iterator[Momentum]:
    """One minimum-bias collision: flat in eta, with dN/dpT ~ pT (1 + pT / 1.35 GeV)^-8."""
    for _ in range(round(rng.gammavariate(2, MEAN_MULTIPLICITY / 2))):
        pt = 0.0
        while pt < PT_MIN:
            pt = 1.35 * rng.gammavariate(2, 1) / rng.gammavariate(6, 1)
        yield pt, rng.uniform(-ETA_MAX, ETA_MAX), rng.uniform(-math.pi, math.pi)


def jet_particles(rng: random.Random) -> Iterator[Momentum]:
    """A hard collision, which puts stiff tracks close together."""
    for _ in range(JETS):
        eta, phi = rng.uniform(-2.5, 2.5), rng.uniform(-math.pi, math.pi)
        for _ in range(PARTICLES_A_JET):
            pt = PT_MIN + rng.lognormvariate(1, 1)
            yield pt, rng.gauss(eta, JET_WIDTH), rng.gauss(phi, JET_WIDTH)


def particle_rows(rng: random.Random) -> Iterator[tables.Row]:
    for vertex in range(1, PILE_UP + 2):
        position = rng.gauss(0, SIGMA_XY), rng.gauss(0, SIGMA_XY), rng.gauss(0, SIGMA_Z)
        momenta = list(jet_particles(rng) if vertex == 1 else soft_particles(rng))
        for number, (pt, eta, phi) in enumerate(momenta, 1):
            code, mass, _ = rng.choices(SPECIES, [share for _, _, share in SPECIES])[0]
            q = rng.choice((-1, 1))
            p = pt * math.cos(phi), pt * math.sin(phi), pt * math.sinh(eta)
            yield (vertex, 0, number, 0, 0, q * code, 0, *position, 0, *p, mass, q)


def write(folder: Path, event: int, seed: int) -> None:
    """Writes one event in the layout of ACTS's CsvParticleReader."""
    rng = random.Random(f"{seed}/{event}")
    tables.write(tables.event_file(folder, event, "generated"), COLUMNS, particle_rows(rng))
